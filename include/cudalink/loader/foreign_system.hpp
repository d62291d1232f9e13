#pragma once

// "Foreign" means Windows or macOS: systems that do not load ELF files.

#include <map>
#include <unordered_map>

#include "cudalink/base/platform.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/loader/record.hpp"
#include "cudalink/tables/system_libraries.hpp"

namespace cudalink {

// The Windows or macOS machine that is judged, as far as its files are here. Its processes share it.
class ForeignSystem {
 public:
  ForeignSystem(BinaryStore& store, const Rules& rules, const Strings& settings);

  const FileSystem& files() const { return store.files(); }
  // Whether it is the Windows that cudalink runs on.
  bool is_this_machine() const { return runs_on_windows && files().root().empty(); }
  // From --env, and this machine's own if it is that one. The name may be in any letter case.
  std::optional<std::string> variable(std::string_view name) const;
  // Both systems ignore letter case in paths. Returns the path as it is spelt here, or unchanged if nothing
  // is there.
  const std::string& in_any_case(const std::string& path);
  const SystemLibrary& row_of(const std::string& name);

  // Empty unless this machine or --root is a Windows.
  const std::string& windows_folder();
  // Where a path leads that is spelt for Windows or for this machine, and may hold %VARIABLES%.
  std::string locate_windows_path(std::string written);
  // The entries of PATH, which may be spelt for Windows or for this machine.
  const std::vector<SearchPlace>& path_places();
  // The CUDA toolkits in the installer's default place, by name.
  Strings installed_toolkits();
  // The DLL folders of the CUDA toolkits: that of CUDA_PATH, or else those in the default place.
  Strings toolkit_folders();
  // The folders that a file's Python package is likely to add to the search before it loads the file.
  std::vector<SearchPlace> package_places(const std::string& path);

  BinaryStore& store;
  const Rules& rules;

 private:
  const Strings& names_in(const std::string& folder);
  // The entry of site-packages that the path lies in, if it lies in one.
  std::optional<std::string> top_package_of(const std::string& path);
  const Strings& dll_folders_below(const std::string& folder, int depth);

  std::map<std::string, std::string> variables_;
  std::unordered_map<std::string, std::string> spellings_;
  std::unordered_map<std::string, Strings> listings_;
  std::unordered_map<std::string, std::unordered_map<std::string, std::string>> names_by_lower_case_;
  std::unordered_map<std::string, Strings> dll_folders_;
  std::unordered_map<std::string, const SystemLibrary*> rows_;
  std::optional<std::string> windows_folder_;
  std::optional<std::vector<SearchPlace>> path_places_;
};

}  // namespace cudalink
