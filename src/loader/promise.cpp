// A package that is not installed yet may need libraries that only its requirements will install. The file
// system knows which; the loaders then assume them instead of reporting them missing.

#include "cudalink/loader/promise.hpp"

#include "cudalink/base/file_system.hpp"

namespace cudalink {

std::optional<Library> promised_library(const FileSystem& files, const LoadRecord& record,
                                        const std::string& name, std::size_t needed_by,
                                        const std::vector<Candidate>& candidates) {
  const std::string& user = record.libraries[needed_by].path();
  if (!files.is_in_package(user)) return std::nullopt;
  Strings tried;
  tried.reserve(candidates.size());
  for (const Candidate& candidate : candidates) tried.push_back(candidate.path);
  std::string supplier = files.requirement_for(user, name, tried);
  if (supplier.empty()) return std::nullopt;
  return Library{.name = name,
                 .state = Library::State::assumed,
                 .file = {.place = {.rule = found_by::requirement, .entry = std::move(supplier)}},
                 .needed_by = needed_by};
}

Candidate settled(const FileSystem& files, Candidate file) {
  file.path = files.settled(file.path);
  return file;
}

}  // namespace cudalink
