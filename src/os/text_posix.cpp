// The two searches that base declares, and that POSIX's C library has but the C++ standard lacks.

#include <fnmatch.h>

#include <cstring>

#include "cudalink/base/source.hpp"
#include "cudalink/base/text.hpp"

namespace cudalink {

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::optional<std::size_t> find_bytes(std::string_view bytes, std::string_view needle) {
  const void* hit = memmem(bytes.data(), bytes.size(), needle.data(), needle.size());
  if (hit == nullptr) return std::nullopt;
  return static_cast<std::size_t>(static_cast<const char*>(hit) - bytes.data());
}

}  // namespace cudalink
