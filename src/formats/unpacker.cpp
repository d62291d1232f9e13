// Reads any part of a zip member without unpacking it to disk, and without holding all of it in memory.

#include "cudalink/formats/unpacker.hpp"

#include <zlib-ng.h>

#include <algorithm>

#include "cudalink/base/bytes.hpp"
#include "cudalink/base/error.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/base/text.hpp"

namespace cudalink {
namespace {

constexpr std::uint64_t smallest_block = 1 << 20;
constexpr std::uint64_t most_checkpoints = 2048;  // in one archive; a larger one gets larger blocks
constexpr std::uint64_t cache_size = 64 << 20;
constexpr std::uint64_t input_chunk = 128 << 10;

// A place in a deflate stream. It cannot move, because zlib's state points back at it.
class Inflater {
 public:
  // Starts at the stream's beginning, or where another has got to.
  explicit Inflater(Inflater* from) : consumed_(from != nullptr ? from->consumed_ : 0) {
    const int result =
        from != nullptr ? zng_inflateCopy(&stream_, &from->stream_) : zng_inflateInit2(&stream_, -MAX_WBITS);
    if (result != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { zng_inflateEnd(&stream_); }

  // Returns how much it wrote, which is less than `out` holds only if the stream has ended.
  std::size_t inflate(const Source& packed, std::span<char> out) {
    stream_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    stream_.avail_out = static_cast<std::uint32_t>(out.size());
    for (int result = Z_OK; stream_.avail_out > 0 && result != Z_STREAM_END;) {
      const std::string in = packed.read_up_to(consumed_, input_chunk);
      stream_.next_in = reinterpret_cast<const std::uint8_t*>(in.data());
      stream_.avail_in = static_cast<std::uint32_t>(in.size());
      result = zng_inflate(&stream_, Z_NO_FLUSH);
      consumed_ += in.size() - stream_.avail_in;
      if (result != Z_OK && result != Z_STREAM_END) {
        throw Error::damaged(fmt("malformed: it does not decompress ({})",
                                 stream_.msg != nullptr ? stream_.msg : "the data ends early"));
      }
    }
    return out.size() - stream_.avail_out;
  }

 private:
  zng_stream stream_{};
  std::uint64_t consumed_;
};

Region packed_data(const Source& archive, const ZipMember& member) {
  constexpr std::uint64_t header_size = 30;
  const std::string header = archive.read(member.header_offset, header_size, "its header");
  if (!header.starts_with("PK\x03\x04"))
    throw Error::damaged(fmt("malformed: its header is not at offset {}", with_commas(member.header_offset)));
  const ByteView fields(header);
  return {"its data", member.header_offset + header_size + fields.u16(26) + fields.u16(28),
          member.packed_size};
}

}  // namespace

// Unpacks the blocks of one member.
class BlockReader {
 public:
  BlockReader(const Source& archive, const ZipMember& member, std::uint64_t block_size)
      : member(member), block_size(block_size), data(packed_data(archive, member)) {}

  std::size_t count() const { return (member.size + block_size - 1) / block_size; }
  // The first block that has never been read. No later one can be read before it.
  std::size_t frontier() const { return frontier_; }
  void throw_if_damaged() const {
    if (damage_) throw Error(*damage_);
  }

  void read(const Source& packed, std::size_t index, std::string& bytes) {
    try {
      unpack(packed, index, bytes);
    } catch (const Error& error) {
      damage_ = error;
      throw;
    }
  }

  const ZipMember& member;
  const std::uint64_t block_size;
  const Region data;

 private:
  void unpack(const Source& packed, std::size_t index, std::string& bytes) {
    const bool is_last = index + 1 == count();
    const std::size_t size = is_last ? member.size - index * block_size : block_size;
    // Room for one more byte shows a member that is longer than the directory says.
    const std::size_t room = size + (is_last ? 1 : 0);
    std::unique_ptr<Inflater> inflater;
    if (member.deflated) {
      inflater = std::make_unique<Inflater>(index == 0 ? nullptr : checkpoints_[index - 1].get());
      bytes.resize(room);
      bytes.resize(inflater->inflate(packed, bytes));
    } else {
      bytes = packed.read_up_to(index * block_size, room);
    }
    if (bytes.size() != size) {
      throw Error::damaged(fmt("malformed: it unpacks to {} than the {} that the directory states",
                               bytes.size() < size ? "less" : "more", count_of(member.size, "byte")));
    }
    if (index < frontier_) return;
    crc_ = zng_crc32_z(crc_, reinterpret_cast<const std::uint8_t*>(bytes.data()), size);
    if (is_last && crc_ != member.crc) throw Error::damaged("malformed: its checksum is wrong");
    if (!is_last) checkpoints_.push_back(std::move(inflater));
    ++frontier_;
  }

  std::vector<std::unique_ptr<Inflater>> checkpoints_;  // at the end of each block
  std::size_t frontier_ = 0;
  std::uint32_t crc_ = 0;  // up to the frontier
  std::optional<Error> damage_;
};

class Unpacker::MemberSource final : public Source {
 public:
  MemberSource(Unpacker& unpacker, SourcePointer archive, BlockReader& reader)
      : unpacker_(unpacker), packed_(slice_source(std::move(archive), reader.data)), reader_(reader) {}

  std::uint64_t size() const override { return reader_.member.size; }

  void fill(std::uint64_t offset, std::span<char> buffer) const override {
    reader_.throw_if_damaged();
    while (!buffer.empty()) {
      const std::size_t index = offset / reader_.block_size;
      while (reader_.frontier() < index) unpacker_.block(*packed_, reader_, reader_.frontier());
      const std::size_t count = unpacker_.block(*packed_, reader_, index)
                                    .copy(buffer.data(), buffer.size(), offset % reader_.block_size);
      offset += count;
      buffer = buffer.subspan(count);
    }
  }

 private:
  Unpacker& unpacker_;
  SourcePointer packed_;
  BlockReader& reader_;
};

Unpacker::Unpacker(Progress progress) : progress_(std::move(progress)) {}

Unpacker::~Unpacker() = default;

SourcePointer Unpacker::open(SourcePointer archive, const ZipMember& member, std::uint64_t unpacked_total) {
  std::unique_ptr<BlockReader>& reader = readers_[&member];
  if (!reader) {
    reader = std::make_unique<BlockReader>(*archive, member,
                                           std::max(smallest_block, unpacked_total / most_checkpoints));
  }
  return std::make_shared<MemberSource>(*this, std::move(archive), *reader);
}

const std::string& Unpacker::block(const Source& packed, BlockReader& reader, std::size_t index) {
  const auto is_block = [&](const Block& block, std::size_t wanted) {
    return block.reader == &reader && block.index == wanted;
  };
  const auto cached =
      std::ranges::find_if(cache_, [&](const Block& block) { return is_block(block, index); });
  if (cached != cache_.end()) {
    cache_.splice(cache_.begin(), cache_, cached);
    return cached->bytes;
  }
  // Only a pass over the member is long work. A bar that followed single reads would jump about.
  if (progress_ && !cache_.empty() && is_block(cache_.front(), index - 1))
    progress_(base_name(reader.member.name), index, reader.count());
  // Reusing a buffer avoids the page faults of a new one.
  std::string bytes;
  for (; cache_.size() >= cache_size / reader.block_size; cache_.pop_back())
    bytes = std::move(cache_.back().bytes);
  if (bytes.capacity() > 2 * reader.block_size) std::string().swap(bytes);
  reader.read(packed, index, bytes);
  return cache_.emplace_front(&reader, index, std::move(bytes)).bytes;
}

}  // namespace cudalink
