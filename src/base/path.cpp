// Takes paths apart and puts them together as text, without asking the file system.

#include "cudalink/base/path.hpp"

#include <ranges>

#include "cudalink/base/text.hpp"

namespace cudalink {

std::string base_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return slash == 0 ? "/" : std::string(path.substr(0, slash));
}

std::string join_path(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return path.append(name);
}

std::string tidy_path(std::string_view path) {
  std::string tidy = path.starts_with('/') ? "/" : "";
  for (const auto piece : std::views::split(path, '/')) {
    const std::string_view component(piece);
    if (component.empty() || component == ".") continue;
    if (!tidy.empty() && !tidy.ends_with('/')) tidy += '/';
    tidy += component;
  }
  return tidy.empty() ? "." : tidy;
}

std::string fold_dots(std::string_view path) {
  std::string folded = "/";
  for (const std::string& component : split(tidy_path(path), "/")) {
    if (!component.empty()) folded = component == ".." ? folder_of(folded) : join_path(folded, component);
  }
  return folded;
}

bool is_inside(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

}  // namespace cudalink
