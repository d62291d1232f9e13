#pragma once

// Versions of CUDA, drivers, glibc and Python, which must compare by number and not as text.

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudalink {

// Dotted numbers, such as 12.9 or 535.104.05. Parts that are left out compare as zero.
class Version {
 public:
  Version() = default;
  Version(int major, int minor);
  static std::optional<Version> parse(std::string_view text);

  int part(std::size_t index) const { return index < parts_.size() ? parts_[index] : 0; }
  int major_part() const { return part(0); }
  int minor_part() const { return part(1); }
  std::size_t part_count() const { return parts_.size(); }
  const std::string& text() const { return text_; }

  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  std::vector<int> parts_;
  std::string text_;
};

}  // namespace cudalink
