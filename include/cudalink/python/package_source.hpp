#pragma once
// What a package's Python files import and mention. They are read as text, and only when a verdict depends
// on them.

#include <map>
#include <set>

#include "cudalink/base/text.hpp"

namespace cudalink {

class FileSystem;

class PackageSource {
 public:
  // `roots` are the folders of its outermost packages, and its modules that are in none.
  PackageSource(const FileSystem& files, Strings roots) : files_(files), roots_(std::move(roots)) {}

  const Strings& roots() const { return roots_; }

  // Whether any of its files holds one of the words.
  bool mentions(const Strings& words) const;
  // Whether it loads any library with ctypes or the like.
  bool opens_libraries() const;
  // The dotted names that importing it imports whatever happens, outside any function, `try` or `if`.
  // Those of other packages are among them, but not what these import in turn.
  const std::set<std::string>& always_imports() const;
  // The same for a compiled module, by its file.
  bool always_imports_file(const std::string& path) const;
  // Whether it imports the module, but only inside a function, a `try` or an `if`, and never in its own
  // __init__.py.
  bool imports_only_on_demand(const std::string& module) const;

 private:
  // The shallowest first, since those do the loading.
  const Strings& python_files() const;

  const FileSystem& files_;
  Strings roots_;
  mutable std::optional<Strings> python_files_;
  mutable std::optional<std::set<std::string>> always_;
  mutable std::map<Strings, bool> mentions_;
};

}  // namespace cudalink
