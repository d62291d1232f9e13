#pragma once

// Reads numbers and names out of untrusted bytes, where any offset may point past the end.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace cudalink {

// Throws unless `length` bytes at `offset` lie within `size`. `what` names the structure.
void check_extent(std::uint64_t offset, std::uint64_t length, std::uint64_t size, std::string_view what);

// Bounds-checked reads from bytes that someone else owns.
class ByteView {
 public:
  ByteView() = default;
  explicit ByteView(std::string_view bytes, std::endian order = std::endian::little)
      : bytes_(bytes), order_(order) {}
  explicit ByteView(std::string&&, std::endian = std::endian::little) = delete;

  std::size_t size() const { return bytes_.size(); }
  std::string_view bytes() const { return bytes_; }

  std::uint8_t u8(std::uint64_t offset) const { return read<std::uint8_t>(offset); }
  std::uint16_t u16(std::uint64_t offset) const { return read<std::uint16_t>(offset); }
  std::uint32_t u32(std::uint64_t offset) const { return read<std::uint32_t>(offset); }
  std::uint64_t u64(std::uint64_t offset) const { return read<std::uint64_t>(offset); }

  ByteView slice(std::uint64_t offset, std::uint64_t length, std::string_view what) const {
    check_extent(offset, length, size(), what);
    return ByteView(bytes_.substr(offset, length), order_);
  }

  // The text at `offset`, up to a NUL or the end.
  std::string_view c_string(std::uint64_t offset) const {
    if (offset >= size()) check_extent(offset, 1, size(), "a name");
    const std::string_view rest = bytes_.substr(offset);
    return rest.substr(0, rest.find('\0'));
  }

 private:
  template <class Number>
  Number read(std::uint64_t offset) const {
    if (offset > size() || size() - offset < sizeof(Number)) [[unlikely]] {
      check_extent(offset, sizeof(Number), size(), "a field");
    }
    Number value = 0;
    std::memcpy(&value, bytes_.data() + offset, sizeof value);
    return order_ == std::endian::native ? value : std::byteswap(value);
  }

  std::string_view bytes_;
  std::endian order_ = std::endian::little;
};

}  // namespace cudalink
