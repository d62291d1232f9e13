#include "log_input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "cudalink/formats/store.hpp"
#include "terminal.hpp"

namespace cudalink {
namespace {

constexpr std::size_t chunk_size = std::size_t{64} << 10;

constexpr std::pair<std::string_view, std::string_view> unpackers[] = {{"\x1f\x8b", "zcat"},
                                                                       {"\x28\xb5\x2f\xfd", "zstdcat"},
                                                                       {"\xfd\x37zXZ", "xzcat"},
                                                                       {"PK\x03\x04", "unzip -p"}};

// A library holds the text of every error that it can print.
void check_is_text(const std::string& name, std::string_view head) {
  for (const auto& [magic, tool] : unpackers) {
    if (head.starts_with(magic)) throw Error::usage(fmt("{} is compressed; pipe it through {}", name, tool));
  }
  if (head.contains('\0') && identify(head, "") != FileType::other)
    throw Error::usage(fmt("{} is a binary, not a log; `cudalink scan` inspects it", name));
}

// A pipe is a log too, as in <(command), but one that nobody writes to must read as empty, not block.
std::FILE* open_without_waiting(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  return descriptor < 0 || fcntl(descriptor, F_SETFL, 0) != 0 ? nullptr : fdopen(descriptor, "rb");
}

}  // namespace

std::string read_log(const std::string& path, LogReader& reader) {
  const bool is_piped = path == "-";
  const std::string name = is_piped ? "standard input" : path;
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> opened(is_piped ? nullptr : open_without_waiting(path));
  std::FILE* file = is_piped ? stdin : opened.get();
  struct stat status{};
  if (file == nullptr || fstat(fileno(file), &status) != 0)
    throw Error::unreadable(fmt("{}: {}", name, std::strerror(errno)));
  if (isatty(fileno(file)) != 0) {
    print_error("paste the error, then press Ctrl-D on an empty line");
  } else if (!is_piped && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))) {
    throw Error::usage(fmt("{} is a device; name a log file, or pipe the text in", name));
  }

  const Progress progress = progress_bar();
  std::string chunk(chunk_size, '\0');
  std::uint64_t done = 0;
  while (std::feof(file) == 0) {
    const std::string_view bytes(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    if (std::ferror(file) != 0) throw Error::unreadable(fmt("{}: {}", name, std::strerror(errno)));
    if (done == 0) check_is_text(name, bytes);
    reader.feed(bytes);
    done += bytes.size();
    if (progress) progress(name, done, static_cast<std::uint64_t>(status.st_size));
  }
  if (done >= chunk_size) return "";
  chunk.resize(done);
  if (trim(chunk).empty())
    throw Error::usage(fmt("{} is empty; errors go to standard error, so pipe with 2>&1", name));
  return chunk;
}

}  // namespace cudalink
