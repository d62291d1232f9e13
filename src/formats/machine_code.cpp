// Finds calls and data references in machine code by their bit patterns, without disassembling it.

#include "machine_code.hpp"

#include <algorithm>

namespace cudalink {
namespace {

namespace x86 {
constexpr std::uint8_t call = 0xe8;
constexpr std::uint8_t jump = 0xe9;
constexpr std::uint8_t short_jump = 0xeb;
constexpr std::uint8_t ret = 0xc3;
}  // namespace x86

}  // namespace

std::uint64_t offset_by(std::uint64_t address, std::uint64_t distance, int bits) {
  const int unused = 64 - bits;
  return address + static_cast<std::uint64_t>(static_cast<std::int64_t>(distance << unused) >> unused);
}

References decode_x86_64(const ByteView& code, std::uint64_t address, std::uint64_t got) {
  References found;
  const std::uint64_t size = code.size();
  for (std::uint64_t at = 1; at + 4 <= size; ++at) {
    const std::uint64_t target = offset_by(address + at + 4, code.u32(at), 32);
    const std::uint8_t before = code.u8(at - 1);
    const std::uint8_t prefix = at >= 2 ? code.u8(at - 2) : 0;
    if (before == x86::call || before == x86::jump) found.calls.push_back(target);
    // The byte that selects addressing relative to the next instruction.
    if ((before & 0xc7) == 0x05) found.data.push_back(target);
    if (prefix == 0xff && (before == 0x15 || before == 0x25)) found.called_slots.push_back(target);
    if ((prefix & 0xfe) == 0x48 && (before & 0xf8) == 0xb8 && at + 8 <= size) {  // movabs
      found.calls.push_back(got + code.u64(at));
      found.called_slots.push_back(got + code.u64(at));
    }
  }
  // One byte of distance would hit too often by chance, so only a closing tail call counts.
  if (size >= 2 && code.u8(size - 2) == x86::short_jump)
    found.calls.push_back(offset_by(address + size, code.u8(size - 1), 8));
  return found;
}

References decode_aarch64(const ByteView& code, std::uint64_t address) {
  References found;
  std::uint64_t page_in[32] = {};
  for (std::uint64_t at = 0; at + 4 <= code.size(); at += 4) {
    const std::uint64_t instruction = code.u32(at);
    const std::uint64_t base = instruction >> 5 & 31;
    if ((instruction & 0x7c000000) == 0x14000000) {  // b, bl
      found.calls.push_back(offset_by(address + at, (instruction & 0x3ffffff) << 2, 28));
    } else if ((instruction & 0x9f000000) == 0x90000000) {  // adrp
      const std::uint64_t pages = (instruction >> 5 & 0x7ffff) << 2 | (instruction >> 29 & 3);
      page_in[instruction & 31] = offset_by((address + at) & ~std::uint64_t{0xfff}, pages << 12, 33);
    } else if ((instruction & 0xffc00000) == 0xf9400000) {  // ldr
      found.data.push_back(page_in[base] + 8 * (instruction >> 10 & 0xfff));
    } else if ((instruction & 0xffdffc1f) == 0xd61f0000 && !found.data.empty()) {  // br, blr
      found.called_slots.push_back(found.data.back());
    }
  }
  return found;
}

std::size_t straight_length_x86_64(const ByteView& code) {
  for (std::size_t at = 0; at < code.size(); ++at) {
    const std::uint8_t byte = code.u8(at);
    if (byte == x86::ret) return at + 1;
    if (byte == x86::short_jump || byte == x86::jump)
      return std::min(at + (byte == x86::jump ? 5 : 2), code.size());
  }
  return code.size();
}

std::size_t straight_length_aarch64(const ByteView& code) {
  for (std::size_t at = 0; at + 4 <= code.size(); at += 4) {
    const std::uint32_t instruction = code.u32(at);
    if ((instruction & 0xfc000000) == 0x14000000 || (instruction & 0xffbffc1f) == 0xd61f0000)
      return at + 4;  // b, br, ret
  }
  return code.size();
}

}  // namespace cudalink
