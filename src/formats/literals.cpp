#include "cudalink/formats/literals.hpp"

#include <algorithm>

namespace cudalink {
namespace {

constexpr std::size_t literal_reach = 160;
// Small enough to stay in the CPU's cache from one needle to the next.
constexpr std::size_t literal_block = 128 << 10;

bool is_text(char byte) { return (byte >= ' ' && byte <= '~') || byte == '\n'; }

std::string_view text_around(std::string_view bytes, std::size_t at) {
  std::size_t start = at;
  std::size_t end = at;
  while (start > 0 && at - start < literal_reach && is_text(bytes[start - 1])) --start;
  while (end < bytes.size() && end - at < literal_reach && is_text(bytes[end])) ++end;
  return bytes.substr(start, end - start);
}

}  // namespace

void for_each_literal(const Source& source, const std::vector<Region>& regions, const Strings& needles,
                      const std::function<void(std::string_view literal)>& visit) {
  std::string block;
  for (const Region& region : regions) {
    const std::uint64_t end = std::min(region.offset + region.size, source.size());
    for (std::uint64_t from = region.offset; from < end; from += literal_block) {
      const std::size_t lead = std::min<std::uint64_t>(literal_reach, from - region.offset);
      block.resize(lead + std::min<std::uint64_t>(literal_block + literal_reach, end - from));
      source.fill(from - lead, block);
      for (const std::string& needle : needles) {
        // For needles this short, find() is ten times as fast as memmem.
        for (std::size_t at = block.find(needle, lead); at < lead + literal_block;
             at = block.find(needle, at + 1))
          visit(text_around(block, at));
      }
    }
  }
}

}  // namespace cudalink
