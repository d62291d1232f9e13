// Builds a tree of folders from a zip's flat list of members, and resolves paths and symlinks in it.

#include "cudalink/formats/zip_tree.hpp"

#include <algorithm>
#include <cerrno>

#include "cudalink/base/error.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

using Type = FileStatus::Type;

constexpr int most_symlinks = 40;  // as in Linux

std::string find_wheel_info(const std::vector<ZipMember>& members) {
  for (const ZipMember& member : members) {
    const bool is_sign =
        member.name.ends_with(".dist-info/WHEEL") || member.name.ends_with(".dist-info/METADATA");
    if (is_sign && !folder_of(member.name).contains('/')) return folder_of(member.name);
  }
  return "";
}

Error both_file_and_folder(const std::string& name) {
  return Error::damaged(fmt("malformed: it holds {} both as a file and as a folder", name));
}

}  // namespace

ZipTree::ZipTree(std::vector<ZipMember> members)
    : members_(std::move(members)), nodes_(1), wheel_info_(find_wheel_info(members_)) {
  for (const ZipMember& member : members_) add(member);
  std::ranges::sort(file_names_);
  for (const auto& [name, node] : nodes_.front().children) {
    if (!wheel_info_.empty() && name.ends_with(".data") && prefix_ == nullptr) lay_out_prefix(*node);
  }
}

ZipTree::Node& ZipTree::folder_in(Node& parent, const std::string& name) {
  if (parent.type != Type::folder) throw both_file_and_folder(path_of(parent).substr(1));
  Node*& child = parent.children[name];
  if (child != nullptr) return *child;
  if (nodes_.size() > most_zip_entries) {
    throw Error::unreadable(
        fmt("it holds more than the limit of {} files and folders", with_commas(most_zip_entries)));
  }
  child = &nodes_.emplace_back(name, &parent, &parent, nodes_.size());
  return *child;
}

void ZipTree::add(const ZipMember& member) {
  if (member.name == ".") return;
  Strings parts = split(member.name, "/");
  const bool is_wheel = !wheel_info_.empty();
  if (is_wheel && parts.size() > 2 && parts[0].ends_with(".data") &&
      (parts[1] == "purelib" || parts[1] == "platlib"))
    parts.erase(parts.begin(), parts.begin() + 2);
  Node* node = &nodes_.front();
  for (const std::string& part : parts) node = &folder_in(*node, part);
  if (member.kind == ZipMember::Kind::folder) return;
  if (!node->children.empty()) throw both_file_and_folder(member.name);
  // pip makes no symlinks: it writes each as a file that holds the target. Of two members, the last stays.
  node->type = member.kind == ZipMember::Kind::link && !is_wheel ? Type::link : Type::file;
  node->member = &member;
  unpacked_size_ += member.size;
  file_names_.push_back(lower_case(parts.back()));
}

void ZipTree::lay_out_prefix(Node& data) {
  if (data.type != Type::folder) return;
  Node& prefix = folder_in(data, "data");
  Node& python_folder = folder_in(folder_in(prefix, "lib"), "python3");
  python_folder.children["site-packages"] = &nodes_.front();
  nodes_.front().above = &python_folder;
  if (const auto scripts = data.children.find("scripts"); scripts != data.children.end())
    scripts->second->above = &prefix;
  prefix_ = &prefix;
  python_folder_ = &python_folder;
}

bool ZipTree::has_file_named(const std::string& name) const {
  return std::ranges::binary_search(file_names_, lower_case(name));
}

const ZipTree::Node* ZipTree::child_of(const Node& folder, const std::string& name) const {
  if (name == "..") return folder.above;
  if (const auto child = folder.children.find(name); child != folder.children.end()) return child->second;
  const bool is_python =
      python_folder_ != nullptr && &folder == python_folder_->parent && name.starts_with("python3");
  return is_python ? python_folder_ : nullptr;
}

ZipTree::Walk ZipTree::walk(std::string_view path, const ReadLink& read_link) const {
  const Strings parts = split(path, "/");
  Strings pending(parts.rbegin(), parts.rend());
  const Node* at = &nodes_.front();
  for (int links = 0; !pending.empty();) {
    if (at->type != Type::folder) return {.error = ENOTDIR};
    const bool stays = pending.back().empty() || pending.back() == ".";
    const Node* next = stays ? at : child_of(*at, pending.back());
    if (next == nullptr) return {at, join({pending.rbegin(), pending.rend()}, "/"), ENOENT};
    pending.pop_back();
    if (next->type != Type::link) {
      at = next;
      continue;
    }
    if (++links > most_symlinks) return {.error = ELOOP};
    const std::string target = read_link(*next->member);
    if (target.empty() || target.starts_with('/')) return {.error = ENOENT};
    const Strings components = split(target, "/");
    pending.insert(pending.end(), components.rbegin(), components.rend());
  }
  return {at};
}

std::string ZipTree::path_of(const Node& node) const {
  return node.parent == nullptr ? "" : path_of(*node.parent) + "/" + node.name;
}

std::string ZipTree::installed_path_of(const Node& node) const {
  if (&node == prefix_) return "/../../..";
  if (&node == python_folder_) return "/..";
  return node.parent == nullptr ? "" : installed_path_of(*node.parent) + "/" + node.name;
}

}  // namespace cudalink
