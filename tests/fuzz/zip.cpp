#include "cudalink/base/path.hpp"
#include "cudalink/inputs/mounts.hpp"
#include "cudalink/os/files.hpp"
#include "fuzz_target.hpp"

namespace cudalink {
namespace {

void read_all(const FileSystem& files, const std::string& folder) {
  for (const auto& [name, type] : files.list(folder)) {
    const std::string path = join_path(folder, name);
    if (type == FileStatus::Type::folder) read_all(files, path);
    if (!files.is_file(files.real_path(path))) continue;
    // The end first, so that the start has to be unpacked again.
    const SourcePointer source = files.open(path);
    source->read_up_to(source->size() - 1, 1);
    source->read_up_to(0, 4096);
  }
}

}  // namespace

void fuzz(std::string_view bytes) {
  static const Rules rules;
  Mounts mounts(host_file_system(), rules, {});
  const MountedArchive& archive = mounts.mount(as_file(bytes, "a-1-py3-none-any.whl"), "a.whl");
  read_all(mounts, archive.path);
  archive.supplier_of("libcublas.so.12", {});
}

}  // namespace cudalink
