#pragma once

// Paths as text. Nothing here folds "dir/..": only the file system knows where that leads past a symlink.

#include <string>
#include <string_view>

namespace cudalink {

std::string base_name(std::string_view path);
// "." for a bare name.
std::string folder_of(std::string_view path);
// An empty folder is the working directory.
std::string join_path(std::string_view folder, std::string_view name);
// Drops "." components and doubled or trailing slashes.
std::string tidy_path(std::string_view path);
// Folds "dir/.." of an absolute path all the same. The result may compare names, but never opens a file.
std::string fold_dots(std::string_view path);
// True for the folder itself, too.
bool is_inside(std::string_view path, std::string_view folder);

}  // namespace cudalink
