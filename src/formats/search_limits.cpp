// Refuses a file whose dependencies and search paths would keep the loader's simulation busy for minutes.

#include "search_limits.hpp"

#include <algorithm>

#include "cudalink/base/error.hpp"

namespace cudalink {
namespace {

void check_limit(std::uint64_t found, std::uint64_t limit, std::string_view what) {
  if (found > limit)
    throw Error::over_limit(
        fmt("it has {} {}, over the limit of {}", with_commas(found), what, with_commas(limit)));
}

}  // namespace

void check_search_limits(const Image& image) {
  Strings folders = image.run_paths;
  for (const auto& list : {image.rpath, image.runpath}) {
    if (list) std::ranges::move(split(*list, ":"), std::back_inserter(folders));
  }
  const std::uint64_t libraries = image.dependencies.size();
  check_limit(libraries, 4096, "needed libraries");
  check_limit(folders.size(), 4096, "run paths");
  check_limit(libraries * folders.size(), 250'000, "pairs of a needed library and a run path");
  std::uint64_t bytes = 0;
  for (const Dependency& dependency : image.dependencies) {
    check_limit(dependency.name.size(), 4096, "bytes in a library's name");
    bytes += dependency.name.size() * (folders.size() + 1);
  }
  for (const std::string& folder : folders) bytes += folder.size() * libraries;
  check_limit(bytes, 32'000'000, "bytes of paths to try");
  for (const Image& slice : image.slices) check_search_limits(slice);
}

}  // namespace cudalink
