// Reads /etc/ld.so.cache, the index from library names to paths that ldconfig writes.

#include "ld_so_cache.hpp"

#include "cudalink/base/bytes.hpp"
#include "cudalink/base/error.hpp"

namespace cudalink {
namespace {

constexpr std::string_view old_magic = "ld.so-1.7.0";
constexpr std::string_view magic = "glibc-ld.so.cache1.1";
constexpr std::uint64_t header_size = 48;
constexpr std::uint64_t entry_size = 24;
constexpr std::uint32_t extension_magic = 0xEAA42174;
constexpr std::uint32_t hwcaps_extension = 1;
constexpr std::uint64_t has_hwcap_name = std::uint64_t{1} << 62;
constexpr std::size_t longest_path = 4096;

bool suits(std::uint32_t flags, const std::string& machine) {
  if (machine == "x86-64") return flags == 0x0303;
  if (machine == "AArch64") return flags == 0x0a03;
  if (machine == "x86") return flags == 0x0003 || flags == 0x0001;
  // Elsewhere the file's own header sorts out the other machines' entries.
  return true;
}

std::string text_at(const ByteView& cache, std::uint32_t offset) {
  check_extent(offset, 1, cache.size(), "a path");
  return std::string(ByteView(cache.bytes().substr(offset, longest_path)).c_string(0));
}

Strings read_hwcap_names(const ByteView& cache) {
  Strings names;
  const std::uint64_t extension = cache.u32(32);
  if (extension == 0 || extension + 8 > cache.size() || cache.u32(extension) != extension_magic) return names;
  for (std::uint64_t i = 0; i < cache.u32(extension + 4) && names.empty(); ++i) {
    const ByteView section = cache.slice(extension + 8 + 16 * i, 16, "an extension");
    if (section.u32(0) != hwcaps_extension) continue;
    const ByteView offsets = cache.slice(section.u32(8), section.u32(12), "the hwcaps names");
    for (std::uint64_t at = 0; at + 4 <= offsets.size(); at += 4)
      names.push_back(text_at(cache, offsets.u32(at)));
  }
  return names;
}

}  // namespace

LdSoCache::LdSoCache(std::string_view bytes) {
  try {
    read(bytes);
  } catch (const Error&) {
    entries_.clear();
  }
}

void LdSoCache::read(std::string_view bytes) {
  if (bytes.starts_with(old_magic)) {
    const std::uint64_t old_size = 16 + 12 * std::uint64_t{ByteView(bytes).u32(12)};
    bytes.remove_prefix(std::min<std::uint64_t>((old_size + 7) / 8 * 8, bytes.size()));
  }
  if (!bytes.starts_with(magic)) return;
  constexpr std::uint8_t big_endian = 3;
  const ByteView cache(bytes,
                       (ByteView(bytes).u8(28) & 3) == big_endian ? std::endian::big : std::endian::little);
  const Strings hwcap_names = read_hwcap_names(cache);
  for (std::uint64_t i = 0; i < cache.u32(20); ++i) {
    const ByteView entry = cache.slice(header_size + i * entry_size, entry_size, "an entry");
    std::string hwcap;
    if ((entry.u64(16) & has_hwcap_name) != 0) {
      const auto index = static_cast<std::uint32_t>(entry.u64(16));
      if (index >= hwcap_names.size()) continue;
      hwcap = hwcap_names[index];
    }
    entries_[text_at(cache, entry.u32(4))].push_back({entry.u32(0), text_at(cache, entry.u32(8)), hwcap});
  }
}

Strings LdSoCache::paths(const std::string& name, const std::string& machine, const Strings& hwcaps) const {
  Strings paths;
  const auto found = entries_.find(name);
  if (found == entries_.end()) return paths;
  const auto take = [&](const std::string& hwcap) {
    for (const Entry& entry : found->second) {
      if (entry.hwcap == hwcap && suits(entry.flags, machine)) paths.push_back(entry.path);
    }
  };
  for (const std::string& hwcap : hwcaps) take(hwcap);
  take("");
  return paths;
}

}  // namespace cudalink
