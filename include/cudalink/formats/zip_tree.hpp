#pragma once

// The members of a zip as the folders that they would be unpacked into. A wheel is laid out as an installer
// does it: the top is site-packages, and NAME.data/data is the environment's prefix, three levels above that.

#include <deque>
#include <map>

#include "cudalink/base/file_system.hpp"
#include "cudalink/formats/zip_directory.hpp"

namespace cudalink {

class ZipTree {
 public:
  struct Node {
    std::string name;
    const Node* parent = nullptr;
    const Node* above = nullptr;  // where ".." leads
    std::uint64_t number = 0;
    FileStatus::Type type = FileStatus::Type::folder;
    const ZipMember* member = nullptr;  // unless it is a folder
    std::map<std::string, Node*> children;
  };

  // How far a path leads.
  struct Walk {
    const Node* node = nullptr;
    std::string rest;  // from the first component that is not there
    int error = 0;     // errno, unless the whole path is there
  };

  using ReadLink = std::function<std::string(const ZipMember&)>;

  // Throws if a member is both a file and a folder.
  explicit ZipTree(std::vector<ZipMember> members);

  // NAME.dist-info; empty unless this is a wheel.
  const std::string& wheel_info() const { return wheel_info_; }
  std::uint64_t unpacked_size() const { return unpacked_size_; }
  bool has_file_named(const std::string& name) const;

  Walk walk(std::string_view path, const ReadLink& read_link) const;
  // Empty for the top, and otherwise starts with "/".
  std::string path_of(const Node& node) const;
  // Likewise, but from the site-packages that a wheel is installed in.
  std::string installed_path_of(const Node& node) const;

 private:
  Node& folder_in(Node& parent, const std::string& name);
  void add(const ZipMember& member);
  void lay_out_prefix(Node& data);
  const Node* child_of(const Node& folder, const std::string& name) const;

  std::vector<ZipMember> members_;
  std::deque<Node> nodes_;  // the top first
  Strings file_names_;      // sorted, in lower case
  std::string wheel_info_;
  std::uint64_t unpacked_size_ = 0;
  const Node* prefix_ = nullptr;
  const Node* python_folder_ = nullptr;  // lib/python3.N
};

}  // namespace cudalink
