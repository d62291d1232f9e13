#pragma once

// The standard streams, and input that can only be read in order, such as a pipe.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cudalink/base/error.hpp"

namespace cudalink {

enum class StandardStream { output, error };

bool is_terminal(StandardStream stream);
// In columns. Empty unless the stream is a terminal.
std::optional<std::uint16_t> terminal_width(StandardStream stream);
// Writes and flushes. Returns what went wrong, if anything did.
std::optional<Error> write_stream(StandardStream stream, std::string_view text);

class InputStream {
 public:
  enum class Kind { file_or_pipe, terminal, device };

  virtual ~InputStream() = default;
  virtual Kind kind() const = 0;
  // 0 for a pipe.
  virtual std::uint64_t size() const = 0;
  virtual bool at_end() const = 0;
  // Fills the buffer unless the input ends first, and returns the count. Throws if it cannot be read.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

// Both throw if it cannot be opened. A named pipe that nobody writes to reads as empty instead of blocking.
std::unique_ptr<InputStream> open_input(const std::string& path);
std::unique_ptr<InputStream> standard_input();

}  // namespace cudalink
