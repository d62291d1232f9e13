// The standard streams, terminals and pipes, on POSIX.

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "cudalink/os/streams.hpp"

namespace cudalink {
namespace {

std::FILE* file_of(StandardStream stream) { return stream == StandardStream::output ? stdout : stderr; }

struct CloseUnlessStandard {
  void operator()(std::FILE* file) const {
    if (file != stdin) std::fclose(file);
  }
};

class FileStream final : public InputStream {
 public:
  // A null file stands for the failure in errno.
  explicit FileStream(std::FILE* file) : file_(file) {
    if (file == nullptr || fstat(fileno(file), &status_) != 0) throw Error::from_errno(errno);
  }

  Kind kind() const override {
    if (isatty(fileno(file_.get())) != 0) return Kind::terminal;
    return S_ISCHR(status_.st_mode) || S_ISBLK(status_.st_mode) ? Kind::device : Kind::file_or_pipe;
  }

  std::uint64_t size() const override { return static_cast<std::uint64_t>(status_.st_size); }
  bool at_end() const override { return std::feof(file_.get()) != 0; }

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
    if (std::ferror(file_.get()) != 0) throw Error::from_errno(errno);
    return count;
  }

 private:
  std::unique_ptr<std::FILE, CloseUnlessStandard> file_;
  struct stat status_{};
};

}  // namespace

bool is_terminal(StandardStream stream) { return isatty(fileno(file_of(stream))) != 0; }

std::optional<std::uint16_t> terminal_width(StandardStream stream) {
  winsize size{};
  if (ioctl(fileno(file_of(stream)), TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col;
}

std::optional<Error> write_stream(StandardStream stream, std::string_view text) {
  std::FILE* file = file_of(stream);
  if (std::fwrite(text.data(), 1, text.size(), file) != text.size() || std::fflush(file) != 0)
    return Error::from_errno(errno);
  return std::nullopt;
}

std::unique_ptr<InputStream> open_input(const std::string& path) {
  // Opening must not wait for a writer, but reading must wait for its data.
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0 || fcntl(descriptor, F_SETFL, 0) != 0) throw Error::from_errno(errno);
  return std::make_unique<FileStream>(fdopen(descriptor, "rb"));
}

std::unique_ptr<InputStream> standard_input() { return std::make_unique<FileStream>(stdin); }

}  // namespace cudalink
