// One wheel or zip as a folder. Given an environment, a wheel is read as if it were installed there.

#include <algorithm>
#include <cerrno>

#include "cudalink/base/error.hpp"
#include "cudalink/base/package_name.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/formats/unpacker.hpp"
#include "cudalink/formats/zip_tree.hpp"
#include "cudalink/inputs/mounts.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {
namespace {

constexpr std::uint64_t largest_text = 16 << 20;
constexpr std::uint64_t longest_link = 4096;

// No real device has a number so high.
std::uint64_t new_device() {
  static std::uint64_t last = ~std::uint64_t{0};
  return --last;
}

}  // namespace

// A path is in the archive, or on disk, or nowhere.
struct MountedArchive::Place {
  const ZipTree::Node* node = nullptr;
  std::string on_disk;
  int error = 0;

  const ZipTree::Node& node_or_throw() const {
    if (node == nullptr) throw Error::from_errno(error);
    return *node;
  }
};

MountedArchive::MountedArchive(const FileSystem& disk, const Rules& rules, Unpacker& unpacker,
                               std::string path, std::string shown)
    : path(std::move(path)),
      shown(std::move(shown)),
      disk_(disk),
      rules_(rules),
      unpacker_(unpacker),
      tree_(std::make_unique<ZipTree>(read_zip_directory(*disk.open(this->path)))),
      device_(new_device()) {
  // Damage to this member is reported with that to any other, when the archive is walked.
  if (is_wheel())
    metadata_ =
        read_wheel_metadata(read_text(fmt("{}/{}/METADATA", this->path, tree_->wheel_info())).value_or(""));
}

MountedArchive::~MountedArchive() = default;

bool MountedArchive::is_wheel() const { return !tree_->wheel_info().empty(); }

SourcePointer MountedArchive::open_member(const ZipMember& member) const {
  return unpacker_.open(disk_.open(path), member, tree_->unpacked_size());
}

MountedArchive::Place MountedArchive::place_of(const std::string& inner) const {
  const auto read_link = [&](const ZipMember& link) {
    try {
      return open_member(link)->read_up_to(0, longest_link);
    } catch (const Error&) {
      return std::string();
    }
  };
  const ZipTree::Walk walk = tree_->walk(std::string_view(inner).substr(path.size()), read_link);
  if (walk.error == 0) return {walk.node};
  if (walk.node == nullptr || site_packages_.empty()) return {.error = walk.error};
  const std::string installed = tidy_path(fmt(".{}/{}", tree_->installed_path_of(*walk.node), walk.rest));
  if (replaced_files_.contains(installed)) return {.error = ENOENT};
  return {.on_disk = join_path(site_packages_, installed)};
}

FileStatus MountedArchive::status(const std::string& inner) const {
  const Place place = place_of(inner);
  if (!place.on_disk.empty()) return disk_.status(place.on_disk);
  if (place.node == nullptr) return {.error = place.error};
  return {.type = place.node->type,
          .id = {device_, place.node->number},
          .size = place.node->member != nullptr ? place.node->member->size : 0};
}

SourcePointer MountedArchive::open(const std::string& inner) const {
  const Place place = place_of(inner);
  if (!place.on_disk.empty()) return disk_.open(place.on_disk);
  if (place.node_or_throw().member == nullptr) throw Error::unreadable("it is a folder");
  return open_member(*place.node->member);
}

std::vector<FolderEntry> MountedArchive::list(const std::string& folder) const {
  const Place place = place_of(folder);
  if (!place.on_disk.empty()) return disk_.list(place.on_disk);
  std::vector<FolderEntry> entries;
  for (const auto& [name, child] : place.node_or_throw().children)
    entries.push_back({name, child->parent == place.node ? child->type : FileStatus::Type::link});
  return entries;
}

std::string MountedArchive::real_path(const std::string& inner) const {
  const Place place = place_of(inner);
  if (!place.on_disk.empty()) return disk_.exists(place.on_disk) ? disk_.real_path(place.on_disk) : inner;
  return place.node != nullptr ? path + tree_->path_of(*place.node) : inner;
}

std::optional<std::string> MountedArchive::read_text(const std::string& inner) const {
  try {
    return open(inner)->read_up_to(0, largest_text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string MountedArchive::settled(const std::string& inner) const {
  const std::string on_disk = place_of(inner).on_disk;
  return on_disk.empty() ? inner : join_path(disk_.real_path(folder_of(on_disk)), base_name(on_disk));
}

void MountedArchive::install_in(const Strings& site_folders) {
  if (site_folders.empty()) return;
  site_packages_ = site_folders.front();
  for (const std::string& folder : site_folders) {
    for (const std::string& name : disk_.names_in(folder)) {
      if (!name.ends_with(".dist-info") && !name.ends_with(".egg-info")) continue;
      const std::string distribution =
          normalised_name(name.substr(0, std::min(name.find('-'), name.rfind('.'))));
      installed_.insert(distribution);
      if (distribution != metadata_.name) continue;
      const std::string record = disk_.read_text(fmt("{}/{}/RECORD", folder, name)).value_or("");
      for (const std::string& line : split_items(record, "\n"))
        replaced_files_.insert(line.substr(0, line.find(',')));
    }
  }
}

std::string MountedArchive::supplier_of(const std::string& library, const Strings& tried) const {
  if (tree_->has_file_named(base_name(library))) return "";
  Strings searched_packages;
  for (const std::string& candidate : tried) {
    if (is_inside(candidate, path) && candidate != path)
      add_once(searched_packages, split(candidate.substr(path.size() + 1), "/").front());
  }
  const auto supplies = [&](const std::string& requirement) {
    return distribution_supplies(rules_, requirement, library, searched_packages);
  };
  const std::string namesake = library_stem(library).substr(0, 6);
  std::string supplier;
  for (const std::string& requirement : metadata_.requirements) {
    if (!supplies(requirement)) continue;
    if (installed_.contains(requirement)) return "";
    // cuBLAS comes with nvidia-cudnn too, but nvidia-cublas is the one to name.
    if (supplier.empty() || (requirement.contains(namesake) && !supplier.contains(namesake)))
      supplier = requirement;
  }
  return supplier;
}

}  // namespace cudalink
