#pragma once

// The list of a zip's members, checked before anything is unpacked.

#include <vector>

#include "cudalink/base/source.hpp"

namespace cudalink {

// Of files and folders together. The largest real wheels have about 20,000.
inline constexpr std::size_t most_zip_entries = 200'000;

struct ZipMember {
  enum class Kind { file, folder, link };

  std::string name;  // relative, with "/" between its parts, none of which is ".."
  Kind kind = Kind::file;
  bool deflated = false;
  std::uint32_t crc = 0;
  std::uint64_t header_offset = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t size = 0;
};

// Unpacks nothing. Throws if the archive is damaged, past a limit, or unsafe to unpack.
std::vector<ZipMember> read_zip_directory(const Source& archive);

}  // namespace cudalink
