// On Windows a Python package adds folders to the DLL search path before it imports its extension modules.
// That code is never run here, so the folders are told from how the packages are laid out.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/loader/foreign_system.hpp"
#include "cudalink/tables/python.hpp"

namespace cudalink {
namespace {

// How far below its package a folder of DLLs may lie, as in nvidia/cu13/bin/x86_64.
constexpr int deepest_dll_folder = 4;

// Those of all frameworks, below site-packages.
Strings framework_library_folders(const Rules& rules) {
  Strings folders;
  for (const PythonFramework& framework : rules.all<PythonFramework>())
    std::ranges::copy(framework.library_folders, std::back_inserter(folders));
  return folders;
}

bool has_known_library_folders(const Rules& rules, const std::string& package) {
  return std::ranges::any_of(rules.all<PythonFramework>(), [&](const PythonFramework& framework) {
    return framework.package == package && !framework.library_folders.empty();
  });
}

}  // namespace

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

std::optional<std::string> ForeignSystem::top_package_of(const std::string& path) {
  const bool is_module = lower_case(path).ends_with(".pyd");
  const Strings framework_folders = is_module ? framework_library_folders(rules) : Strings();
  const auto holds_packages = [&](const std::string& folder) {
    const auto is_here = [&](const std::string& below) {
      return files().is_folder(join_path(folder, below));
    };
    const auto is_metadata = [](const std::string& name) { return name.ends_with(".dist-info"); };
    return lower_case(base_name(folder)) == "site-packages" ||
           std::ranges::any_of(framework_folders, is_here) ||
           std::ranges::any_of(names_in(folder), is_metadata);
  };
  std::string package = path;
  while (!holds_packages(folder_of(package))) {
    package = folder_of(package);
    if (package == folder_of(package) || package == files().root()) return std::nullopt;
  }
  return package;
}

std::vector<SearchPlace> ForeignSystem::package_places(const std::string& path) {
  const std::optional<std::string> package = top_package_of(path);
  if (!package) return {};
  const std::string site_packages = folder_of(*package);

  std::vector<SearchPlace> places;
  const auto add = [&](std::string_view rule, const std::string& folder) {
    if (!std::ranges::contains(places, folder, &SearchPlace::folder) && files().is_folder(folder))
      places.push_back({rule, folder});
  };
  for (const std::string& folder : framework_library_folders(rules))
    add(found_by::added_folder, join_path(site_packages, folder));
  // A package that the table does not describe may add any of these, and delvewheel's do add NAME.libs.
  if (!has_known_library_folders(rules, base_name(*package))) {
    for (const std::string& name : names_in(site_packages)) {
      if (name.ends_with(".libs")) add(found_by::package_folder, join_path(site_packages, name));
    }
    for (const std::string& top : {*package, join_path(site_packages, "nvidia")}) {
      for (const std::string& folder : dll_folders_below(top, deepest_dll_folder))
        add(found_by::package_folder, folder);
    }
  }
  // PREFIX/Lib/site-packages. conda keeps its DLLs in the prefix's own folders.
  if (lower_case(base_name(folder_of(site_packages))) == "lib") {
    const std::string prefix = folder_of(folder_of(site_packages));
    for (const char* name : {"", "Library/bin", "bin"})
      add(found_by::package_folder, in_any_case(tidy_path(join_path(prefix, name))));
  }
  // CuPy adds the toolkit's folder itself.
  if (base_name(*package).starts_with("cupy")) {
    for (const std::string& folder : toolkit_folders()) add(found_by::package_folder, folder);
  }
  return places;
}

}  // namespace cudalink
