#pragma once

// The loader's index from library names to paths.

#include <string>
#include <unordered_map>
#include <vector>

#include "cudalink/base/text.hpp"

namespace cudalink {

// /etc/ld.so.cache, in the format of glibc 2.32 and later or the combined one before it.
class LdSoCache {
 public:
  LdSoCache() = default;
  // Like the loader, this ignores a cache that it cannot make sense of.
  explicit LdSoCache(std::string_view bytes);

  // The entries for a name that suit the machine, best first. The loader tries only the first.
  Strings paths(const std::string& name, const std::string& machine, const Strings& hwcaps) const;

 private:
  struct Entry {
    std::uint32_t flags;
    std::string path;
    std::string hwcap;
  };

  void read(std::string_view bytes);

  std::unordered_map<std::string, std::vector<Entry>> entries_;
};

}  // namespace cudalink
