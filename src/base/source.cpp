#include "cudalink/base/source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "cudalink/base/bytes.hpp"
#include "cudalink/base/error.hpp"
#include "cudalink/base/text.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

class FileSource final : public Source {
 public:
  explicit FileSource(const std::string& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) {
    if (descriptor_ < 0) throw Error::from_errno(errno);
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
      close(descriptor_);
      throw Error::unreadable(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
    }
    size_ = static_cast<std::uint64_t>(status.st_size);
  }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { close(descriptor_); }

  std::uint64_t size() const override { return size_; }

  void fill(std::uint64_t offset, std::span<char> buffer) const override {
    while (!buffer.empty()) {
      const ssize_t count = pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset));
      if (count == 0) throw Error::damaged("the file shrank while it was being read");
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw Error::from_errno(errno);
      offset += static_cast<std::uint64_t>(count);
      buffer = buffer.subspan(static_cast<std::size_t>(count));
    }
  }

 private:
  int descriptor_;
  std::uint64_t size_ = 0;
};

class MemorySource final : public Source {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}
  std::uint64_t size() const override { return bytes_.size(); }
  void fill(std::uint64_t offset, std::span<char> buffer) const override {
    bytes_.copy(buffer.data(), buffer.size(), offset);
  }

 private:
  std::string bytes_;
};

class SliceSource final : public Source {
 public:
  SliceSource(SourcePointer whole, const Region& region)
      : whole_(std::move(whole)), offset_(region.offset), size_(region.size) {
    check_extent(offset_, size_, whole_->size(), region.name);
  }
  std::uint64_t size() const override { return size_; }
  void fill(std::uint64_t offset, std::span<char> buffer) const override {
    whole_->fill(offset_ + offset, buffer);
  }

 private:
  SourcePointer whole_;
  std::uint64_t offset_;
  std::uint64_t size_;
};

}  // namespace

void check_extent(std::uint64_t offset, std::uint64_t length, std::uint64_t size, std::string_view what) {
  if (offset <= size && length <= size - offset) return;
  throw Error::damaged(fmt("truncated or malformed: {} takes {} at offset {}, but the data ends at {}", what,
                           count_of(length, "byte"), with_commas(offset), with_commas(size)));
}

std::string Source::read(std::uint64_t offset, std::uint64_t length, std::string_view what) const {
  check_extent(offset, length, size(), what);
  if (length > largest_read) {
    throw Error::over_limit(
        fmt("{} takes {}, over the limit of {} MiB", what, count_of(length, "byte"), largest_read >> 20));
  }
  std::string bytes;
  // Skips the zeroing that resize() would do.
  bytes.resize_and_overwrite(length, [length](char*, std::size_t) { return length; });
  fill(offset, bytes);
  return bytes;
}

std::string Source::read_up_to(std::uint64_t offset, std::uint64_t length) const {
  return offset >= size() ? std::string() : read(offset, std::min(length, size() - offset), "a block");
}

std::optional<std::uint64_t> Source::find(std::string_view needle, std::uint64_t from,
                                          std::uint64_t to) const {
  constexpr std::uint64_t largest_block = 256 << 10;
  to = std::min(to, size());
  std::string block;
  // Blocks start small because the next hit is often near.
  for (std::uint64_t step = 4096; from < to; from += step, step = std::min(step * 4, largest_block)) {
    block.resize(std::min(step + needle.size(), to - from));
    fill(from, block);
    if (const void* hit = memmem(block.data(), block.size(), needle.data(), needle.size())) {
      return from + static_cast<std::uint64_t>(static_cast<const char*>(hit) - block.data());
    }
  }
  return std::nullopt;
}

SourcePointer open_file(const std::string& path) { return std::make_shared<FileSource>(path); }

SourcePointer memory_source(std::string bytes) { return std::make_shared<MemorySource>(std::move(bytes)); }

SourcePointer slice_source(SourcePointer whole, const Region& region) {
  return std::make_shared<SliceSource>(std::move(whole), region);
}

}  // namespace cudalink
