#include "cudalink/loader/promise.hpp"

#include "cudalink/base/file_system.hpp"
#include "cudalink/inputs/mounts.hpp"

namespace cudalink {

std::optional<Library> promised_library(const FileSystem& files, const LoadRecord& record,
                                        const std::string& name, std::size_t needed_by,
                                        const std::vector<Candidate>& candidates) {
  const MountedArchive* archive = files.archive_of(record.libraries[needed_by].path());
  if (archive == nullptr) return std::nullopt;
  Strings tried;
  tried.reserve(candidates.size());
  for (const Candidate& candidate : candidates) tried.push_back(candidate.path);
  std::string supplier = archive->supplier_of(name, tried);
  if (supplier.empty()) return std::nullopt;
  return Library{.name = name,
                 .state = Library::State::assumed,
                 .file = {.place = {.rule = found_by::requirement, .entry = std::move(supplier)}},
                 .needed_by = needed_by};
}

Candidate settled(const FileSystem& files, Candidate file) {
  if (const MountedArchive* archive = files.archive_of(file.path)) file.path = archive->settled(file.path);
  return file;
}

}  // namespace cudalink
