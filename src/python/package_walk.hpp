#pragma once
// Visits the files below a folder of Python packages.

#include <functional>

#include "cudalink/base/file_system.hpp"
#include "cudalink/inputs/unexamined.hpp"

namespace cudalink {

class PackageWalk {
 public:
  using Visit = std::function<void(const std::string& folder, const std::string& name)>;
  PackageWalk(const FileSystem& files, Visit visit) : files_(files), visit_(std::move(visit)) {}

  // With `only_packages`, a folder at the top counts only if it has an __init__.py.
  void walk(const std::string& folder, bool only_packages, int depth = 0);
  bool was_cut() const;

  // Those that the user may not read.
  std::vector<FileProblem> closed_folders;

 private:
  const FileSystem& files_;
  Visit visit_;
  std::size_t entries_ = 0;
};

}  // namespace cudalink
