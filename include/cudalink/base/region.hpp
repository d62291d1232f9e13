#pragma once

// Where a section, slice or member lies, for code that does not read it.

#include <cstdint>
#include <string>

namespace cudalink {

// A named range of bytes in a file.
struct Region {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

}  // namespace cudalink
