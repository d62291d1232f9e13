#pragma once

#include "cudalink/base/package_name.hpp"
#include "cudalink/python/installed_packages.hpp"

namespace cudalink {

// Whether the package's Python files import the module, but only inside a function, a `try` or an `if`, and
// never in the package's own __init__.py.
bool imports_only_on_demand(const FileSystem& files, const std::string& package_folder,
                            const std::string& module);

// The installed packages, and all that takes a look into their files.
class Packages : public InstalledPackages {
 public:
  Packages(const FileSystem& files, const PythonEnvironment& environment, ModulePath path);

  // The conda package of one of these names, if it is what installed the distribution.
  const CondaPackage* conda_record_of(const Distribution& distribution, const Strings& names) const;
  std::vector<Requirement> requirements(const Distribution& distribution, bool with_extras = false) const;
  // Whether its WHEEL file says that it serves later Pythons too, through the stable ABI.
  bool has_stable_abi(const Distribution& distribution) const;

  // For each native file that a RECORD lists, who lists it. Read at first use.
  const std::map<std::string, std::vector<Claim>>& claims() const;
  // The distribution whose copy of the file is on disk, as far as sizes tell.
  const Distribution* owner_of(const std::string& file) const;

  // The first is the one that `import` takes.
  std::vector<PackageCopy> copies_of(const std::string& package) const;
  // The folder of the top-level package that holds the file, or the file itself if it is in none.
  std::string package_of(const std::string& file) const;
  // Those of all packages on the path, found by walking them at first use.
  const Strings& native_files() const;
  // Whether the walk stopped at its limit.
  bool walk_was_cut() const { return walk_was_cut_; }
  // Whether any of the package's Python files holds one of the words.
  bool source_mentions(const std::string& package_folder, const Strings& words) const;

 private:
  const FileSystem& files_;
  mutable std::optional<std::map<std::string, std::vector<Claim>>> claims_;
  mutable std::optional<Strings> native_files_;
  mutable bool walk_was_cut_ = false;
  mutable std::map<std::pair<std::string, Strings>, bool> mentions_;
};

}  // namespace cudalink
