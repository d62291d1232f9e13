// The part of this machine's file access that is the same on every platform.

#include "cudalink/os/files.hpp"

#include "cudalink/base/path.hpp"
#include "native_files.hpp"

namespace cudalink {

std::string absolute_path(std::string_view path) {
  return path.starts_with('/') ? tidy_path(path) : tidy_path(join_path(current_folder(), path));
}

}  // namespace cudalink
