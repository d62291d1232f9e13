#include "foreign_system.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

// How far below its package a folder of DLLs may lie, as in nvidia/cu13/bin/x86_64.
constexpr int deepest_dll_folder = 4;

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
      variables_{
          {"systemroot", "C:\\Windows"}, {"windir", "C:\\Windows"}, {"programfiles", "C:\\Program Files"}} {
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
  std::string path = replace_all(written, "\\", "/");
  const bool has_root = !files().root().empty();
  if (has_drive(path)) {
    // Drive C: is the root. Wine calls this machine's own files Z:.
    if (lower_case(path.substr(0, 1)) != (has_root ? "c" : "z")) return written;
    path = "/" + path.substr(2);
  } else if (has_root && is_inside(absolute_path(path), files().root())) {
    return in_any_case(absolute_path(path));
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

Strings ForeignSystem::toolkit_folders() {
  Strings toolkits;
  if (const auto toolkit = variable("CUDA_PATH")) {
    toolkits.push_back(locate_windows_path(*toolkit));
  } else if (!windows_folder().empty()) {
    const std::string all = locate_windows_path("%ProgramFiles%/NVIDIA GPU Computing Toolkit/CUDA");
    for (const std::string& name : names_in(all)) toolkits.push_back(join_path(all, name));
  }
  Strings folders;
  for (const std::string& toolkit : toolkits) {
    for (const char* name : {"bin", "bin/x64"}) folders.push_back(in_any_case(join_path(toolkit, name)));
  }
  return folders;
}

const Strings& ForeignSystem::dll_folders_below(const std::string& folder, int depth) {
  const auto [known, is_new] = dll_folders_.try_emplace(folder);
  Strings& folders = known->second;
  if (!is_new || !files().is_folder(folder)) return folders;
  std::vector<FolderEntry> entries;
  try {
    entries = files().list(folder);
  } catch (const Error&) {
    return folders;
  }
  const auto is_dll = [](const FolderEntry& entry) { return lower_case(entry.name).ends_with(".dll"); };
  if (std::ranges::any_of(entries, is_dll)) folders.push_back(folder);
  for (const FolderEntry& entry : entries) {
    if (entry.type == FileStatus::Type::folder && depth > 0 && entry.name != "include")
      std::ranges::copy(dll_folders_below(join_path(folder, entry.name), depth - 1),
                        std::back_inserter(folders));
  }
  return folders;
}

std::vector<SearchPlace> ForeignSystem::package_places(const std::string& path) {
  const bool is_module = lower_case(path).ends_with(".pyd");
  const auto holds_packages = [&](const std::string& folder) {
    return lower_case(base_name(folder)) == "site-packages" ||
           (is_module && files().is_folder(join_path(folder, "torch/lib"))) ||
           std::ranges::any_of(names_in(folder),
                               [](const std::string& name) { return name.ends_with(".dist-info"); });
  };
  std::string package = path;
  while (!holds_packages(folder_of(package))) {
    package = folder_of(package);
    if (package == folder_of(package) || package == files().root()) return {};
  }
  const std::string packages = folder_of(package);

  std::vector<SearchPlace> places;
  const auto add = [&](std::string_view rule, const std::string& folder) {
    if (!std::ranges::contains(places, folder, &SearchPlace::folder) && files().is_folder(folder))
      places.push_back({rule, folder});
  };
  add(found_by::added_folder, join_path(packages, "torch/lib"));
  // What torch adds is known. Any other package may add any of these, and delvewheel's do add NAME.libs.
  if (base_name(package) != "torch") {
    for (const std::string& name : names_in(packages)) {
      if (name.ends_with(".libs")) add(found_by::package_folder, join_path(packages, name));
    }
    for (const std::string& top : {package, join_path(packages, "nvidia")}) {
      for (const std::string& folder : dll_folders_below(top, deepest_dll_folder))
        add(found_by::package_folder, folder);
    }
  }
  if (lower_case(base_name(folder_of(packages))) == "lib") {
    const std::string prefix = folder_of(folder_of(packages));
    for (const char* name : {"", "Library/bin", "bin"})
      add(found_by::package_folder, in_any_case(tidy_path(join_path(prefix, name))));
  }
  // CuPy adds the toolkit's folder itself.
  if (base_name(package).starts_with("cupy")) {
    for (const std::string& folder : toolkit_folders()) add(found_by::package_folder, folder);
  }
  return places;
}

}  // namespace cudalink
