#include "cudalink/formats/static_archive.hpp"

#include "cudalink/kernels/device_code.hpp"
#include "cudalink/os/files.hpp"
#include "fuzz_target.hpp"

void cudalink::fuzz(std::string_view bytes) {
  static const auto files = host_file_system();
  const std::string path = as_file(bytes);
  const Binary binary(*files, path, 0);
  if (binary.type() != FileType::archive || binary.problem()) return;
  DeviceCode(binary, DeviceCode::Search::nowhere_else, {}).has_kernels();
  for (const ArchiveMember& member : read_static_archive(*files, path).members)
    member.source->read_up_to(0, 64);
}
