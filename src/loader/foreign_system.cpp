// The paths and variables of a Windows or macOS machine that is judged: any letter case,
// drive letters, %VARIABLES% and PATH.

#include "cudalink/loader/foreign_system.hpp"

#include <algorithm>

#include "cudalink/base/environment.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

bool has_drive(std::string_view path) {
  return path.size() >= 2 && path[1] == ':' && std::isalpha(static_cast<unsigned char>(path[0])) != 0;
}

// Windows separates with semicolons, and people who type on Linux with colons.
Strings split_path_list(std::string_view list) {
  Strings entries;
  for (const std::string& piece : split_items(replace_all(std::string(list), "\"", ""), ";")) {
    for (std::string_view rest = piece; !rest.empty();) {
      const std::size_t end = std::min(rest.find(':', has_drive(rest) ? 2 : 0), rest.size());
      if (end > 0) entries.emplace_back(rest.substr(0, end));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }
  return entries;
}

}  // namespace

ForeignSystem::ForeignSystem(BinaryStore& store, const Rules& rules, const Strings& settings)
    : store(store),
      rules(rules),
      variables_{{"systemroot", "C:\\Windows"},
                 {"windir", "C:\\Windows"},
                 {"programfiles", "C:\\Program Files"},
                 {"programfiles(x86)", "C:\\Program Files (x86)"},
                 {"programdata", "C:\\ProgramData"}} {
  if (is_this_machine()) {
    const Environment own = Environment::of_this_process();
    for (const auto& [name, value] : own.variables()) variables_[lower_case(name)] = value;
  }
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    variables_[lower_case(setting.substr(0, equals))] = setting.substr(equals + 1);
  }
}

std::optional<std::string> ForeignSystem::variable(std::string_view name) const {
  const auto found = variables_.find(lower_case(name));
  return found == variables_.end() ? std::nullopt : std::optional(found->second);
}

const Strings& ForeignSystem::names_in(const std::string& folder) {
  const auto [known, is_new] = listings_.try_emplace(folder);
  if (is_new) known->second = files().names_in(folder);
  return known->second;
}

const std::string& ForeignSystem::in_any_case(const std::string& path) {
  const auto [known, is_new] = spellings_.try_emplace(path, path);
  // The recursion adds entries, which keeps references valid but not iterators.
  std::string& spelling = known->second;
  constexpr std::size_t longest_path = 4096;
  if (!is_new || path.size() > longest_path || folder_of(path) == path || files().exists(path))
    return spelling;
  const std::string& folder = in_any_case(folder_of(path));
  const auto [listing, is_unlisted] = names_by_lower_case_.try_emplace(folder);
  if (is_unlisted) {
    for (const std::string& name : names_in(folder)) listing->second.try_emplace(lower_case(name), name);
  }
  const auto found = listing->second.find(lower_case(base_name(path)));
  return spelling = join_path(folder, found == listing->second.end() ? base_name(path) : found->second);
}

const SystemLibrary& ForeignSystem::row_of(const std::string& name) {
  const SystemLibrary*& row = rows_[name];
  if (row == nullptr) row = &system_library(rules, name);
  return *row;
}

const std::string& ForeignSystem::windows_folder() {
  if (!windows_folder_ && is_this_machine()) windows_folder_ = locate_windows_path("%SystemRoot%");
  if (!windows_folder_) {
    const bool is_windows =
        !files().root().empty() && files().is_folder(in_any_case(files().locate("/Windows/System32")));
    windows_folder_ = is_windows ? in_any_case(files().locate("/Windows")) : "";
  }
  return *windows_folder_;
}

std::string ForeignSystem::locate_windows_path(std::string written) {
  const Strings pieces = split(written, "%");
  for (std::size_t i = 1; i + 1 < pieces.size(); i += 2) {
    if (const auto value = variable(pieces[i])) written = replace_all(written, "%" + pieces[i] + "%", *value);
  }
  if (is_this_machine()) return absolute_path(written);
  std::string path = replace_all(written, "\\", "/");
  const bool has_root = !files().root().empty();
  if (has_root && is_inside(absolute_path(path), files().root()) && (runs_on_windows || !has_drive(path)))
    return in_any_case(absolute_path(path));
  if (has_drive(path)) {
    // Drive C: is the root. Wine calls this machine's own files Z:.
    if (lower_case(path.substr(0, 1)) != (has_root ? "c" : "z")) return written;
    path = "/" + path.substr(2);
  }
  return in_any_case(files().locate(path));
}

const std::vector<SearchPlace>& ForeignSystem::path_places() {
  if (!path_places_) {
    path_places_.emplace();
    const SearchList list(variable("PATH").value_or(""));
    for (const std::string& entry : split_path_list(list.text()))
      path_places_->push_back({found_by::path_variable, locate_windows_path(entry), entry, list});
  }
  return *path_places_;
}

Strings ForeignSystem::installed_toolkits() {
  if (windows_folder().empty()) return {};
  const std::string all = locate_windows_path("%ProgramFiles%/NVIDIA GPU Computing Toolkit/CUDA");
  Strings toolkits;
  for (const std::string& name : names_in(all)) toolkits.push_back(join_path(all, name));
  return toolkits;
}

Strings ForeignSystem::toolkit_folders() {
  const std::optional<std::string> named = variable("CUDA_PATH");
  const Strings toolkits = named ? Strings{locate_windows_path(*named)} : installed_toolkits();
  Strings folders;
  for (const std::string& toolkit : toolkits) {
    for (const char* name : {"bin", "bin/x64"}) folders.push_back(in_any_case(join_path(toolkit, name)));
  }
  return folders;
}

}  // namespace cudalink
