#pragma once

// The addresses that x86-64 or AArch64 code may refer to. Some are chance bytes, so the caller checks each.

#include <vector>

#include "cudalink/base/bytes.hpp"

namespace cudalink {

struct References {
  std::vector<std::uint64_t> calls;
  std::vector<std::uint64_t> called_slots;
  std::vector<std::uint64_t> data;
};

// Adds a signed distance of that many bits.
std::uint64_t offset_by(std::uint64_t address, std::uint64_t distance, int bits);

// `got` is the global offset table's address, from which the large code model counts.
References decode_x86_64(const ByteView& code, std::uint64_t address, std::uint64_t got);
References decode_aarch64(const ByteView& code, std::uint64_t address);
// The length up to the first return or unconditional jump. It may fall short, but not run past the function.
std::size_t straight_length_x86_64(const ByteView& code);
std::size_t straight_length_aarch64(const ByteView& code);

}  // namespace cudalink
