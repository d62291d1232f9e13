// A deflated member is read at random places by resuming from saved states of the decoder.

#include "cudalink/formats/unpacker.hpp"

#include <zlib-ng.h>

#include <catch2/catch_test_macros.hpp>

#include "random.hpp"

using namespace cudalink;

namespace {

constexpr std::size_t mebibyte = 1 << 20;

// Repeats reach back across the ends of blocks, so a resumed decoder needs its window.
std::string repetitive_bytes(Random& random, std::size_t size) {
  std::vector<std::string> phrases(50);
  for (std::string& phrase : phrases) {
    while (phrase.size() < 500) phrase += static_cast<char>(random.below(256));
  }
  std::string bytes;
  while (bytes.size() < size) {
    const std::size_t skipped = random.below(100);
    bytes.append(random.pick(phrases), skipped);
  }
  bytes.resize(size);
  return bytes;
}

std::string deflated(std::string_view bytes) {
  std::string packed(zng_compressBound(bytes.size()), '\0');
  std::size_t size = packed.size();
  REQUIRE(zng_compress2(reinterpret_cast<std::uint8_t*>(packed.data()), &size,
                        reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), 2) == Z_OK);
  // A zip holds the stream without zlib's header of two bytes and its checksum of four.
  return packed.substr(2, size - 6);
}

// Of the archive, the unpacker needs only the member's local header and its data.
struct Zip {
  explicit Zip(std::string_view bytes) {
    const std::string packed = deflated(bytes);
    archive = memory_source("PK\x03\x04" + std::string(26, '\0') + packed);
    member = {.name = "member",
              .deflated = true,
              .crc = zng_crc32_z(0, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()),
              .packed_size = packed.size(),
              .size = bytes.size()};
  }

  SourcePointer archive;
  ZipMember member;
};

}  // namespace

TEST_CASE("random reads of a deflated member equal one sequential pass") {
  Random random(5);
  for (const std::size_t size : {std::size_t{1}, mebibyte, 2 * mebibyte + 1, 4 * mebibyte + 12345}) {
    CAPTURE(size);
    const std::string bytes = repetitive_bytes(random, size);
    const Zip zip(bytes);
    // Compared first, so that a failure does not print megabytes.
    const bool pass_is_right =
        Unpacker({}).open(zip.archive, zip.member, size)->read(0, size, "all") == bytes;
    REQUIRE(pass_is_right);

    // A block that is cached is not unpacked again. The cache holds 64 MiB, so an archive this large, whose
    // blocks take 64 MiB each, empties it with one read.
    const Zip other("x");
    const std::uint64_t huge_archive = std::uint64_t{128} << 30;
    Unpacker unpacker({});
    const SourcePointer source = unpacker.open(zip.archive, zip.member, size);
    const SourcePointer evictor = unpacker.open(other.archive, other.member, huge_archive);
    for (int round = 0; round < 100; ++round) {
      if (random.one_in(3)) evictor->read(0, 1, "a byte");
      // Half of the reads start just before the end of a block.
      const std::size_t near_boundary = (1 + random.below(4)) * mebibyte - random.below(3);
      const std::size_t offset = (random.one_in(2) ? near_boundary : random.below(size)) % size;
      const std::size_t length = random.below(random.one_in(10) ? 2 * mebibyte : 100);
      CAPTURE(round, offset, length);
      const bool read_is_right = source->read_up_to(offset, length) == bytes.substr(offset, length);
      REQUIRE(read_is_right);
    }
  }
}
