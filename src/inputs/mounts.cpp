// Sends each path to the archive that it leads into, or else to the disk.

#include "cudalink/inputs/mounts.hpp"

#include "cudalink/base/path.hpp"
#include "cudalink/formats/unpacker.hpp"

namespace cudalink {

Mounts::Mounts(std::unique_ptr<FileSystem> disk, const Rules& rules, const Progress& progress)
    : disk_(std::move(disk)), rules_(rules), unpacker_(std::make_unique<Unpacker>(progress)) {}

Mounts::~Mounts() = default;

const MountedArchive* Mounts::archive_of(const std::string& path) const {
  for (const MountedArchive& archive : archives_) {
    if (is_inside(path, archive.path)) return &archive;
  }
  return nullptr;
}

std::string Mounts::requirement_for(const std::string& user, const std::string& library,
                                    const Strings& tried) const {
  const MountedArchive* archive = archive_of(user);
  return archive != nullptr ? archive->supplier_of(library, tried) : "";
}

const FileSystem& Mounts::holder_of(const std::string& path) const {
  const FileSystem* archive = archive_of(path);
  return archive != nullptr ? *archive : *disk_;
}

MountedArchive& Mounts::mount(const std::string& path, const std::string& shown) {
  const std::string real = disk_->real_path(path);
  for (MountedArchive& archive : archives_) {
    if (archive.path == real) return archive;
  }
  return archives_.emplace_back(*disk_, rules_, *unpacker_, real, shown);
}

}  // namespace cudalink
