#pragma once

// Random access to zip members. Deflate can only be read from its start, so the first pass over a member
// keeps the decoder's state, about 40 KiB, at the start of every block; any later read costs one block.

#include <list>
#include <map>

#include "cudalink/formats/zip_directory.hpp"

namespace cudalink {

class BlockReader;

// Serves all archives of a run, so that they share one cache.
class Unpacker {
 public:
  explicit Unpacker(Progress progress);
  ~Unpacker();

  // The member has to stay where it is for the rest of the run. `unpacked_total` is that of its archive.
  // Reading a member's last byte verifies its checksum; once damage is met, every read throws.
  SourcePointer open(SourcePointer archive, const ZipMember& member, std::uint64_t unpacked_total);

 private:
  class MemberSource;
  struct Block {
    const BlockReader* reader;
    std::size_t index;
    std::string bytes;
  };

  const std::string& block(const Source& packed, BlockReader& reader, std::size_t index);

  Progress progress_;
  std::map<const ZipMember*, std::unique_ptr<BlockReader>> readers_;
  std::list<Block> cache_;  // the last used first
};

}  // namespace cudalink
