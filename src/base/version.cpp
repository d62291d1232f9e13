// Reads dotted version numbers, and compares them by number: 12.10 comes after 12.9.

#include "cudalink/base/version.hpp"

#include "cudalink/base/text.hpp"

namespace cudalink {

Version::Version(int major, int minor) : parts_{major, minor}, text_(fmt("{}.{}", major, minor)) {}

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  version.text_ = trim(text);
  for (const std::string& piece : split(version.text_, ".")) {
    const auto number = parse_int(piece);
    if (!number || *number < 0) return std::nullopt;
    version.parts_.push_back(*number);
  }
  return version;
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  for (std::size_t i = 0; i < std::max(part_count(), other.part_count()); ++i) {
    if (part(i) != other.part(i)) return part(i) <=> other.part(i);
  }
  return std::weak_ordering::equivalent;
}

}  // namespace cudalink
