#include "terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "cudalink/base/environment.hpp"
#include "cudalink/base/error.hpp"
#include "cudalink/base/text.hpp"

namespace cudalink {
namespace {

constexpr std::uint64_t bar_width = 30;

bool bar_is_shown = false;

bool is_capable_terminal(int descriptor) {
  return isatty(descriptor) != 0 && Environment::of_this_process().value("TERM") != "dumb";
}

void clear_bar() {
  if (bar_is_shown) std::fputs("\r\x1b[K", stderr);
  bar_is_shown = false;
}

}  // namespace

Style terminal_style() {
  winsize size{};
  if (!is_capable_terminal(STDOUT_FILENO) || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return {};
  return {.colour = Environment::of_this_process().value("NO_COLOR").empty(), .width = size.ws_col};
}

void print_output(std::string_view text) {
  clear_bar();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error::usage(fmt("cannot write the report: {}", std::strerror(errno)));
  }
}

void print_error(std::string_view message) {
  clear_bar();
  std::fprintf(stderr, "cudalink: %s\n", printable(message).c_str());
}

Progress progress_bar() {
  using namespace std::chrono_literals;
  if (!is_capable_terminal(STDERR_FILENO)) return {};
  return [due = std::chrono::steady_clock::now() + 500ms](std::string_view label, std::uint64_t done,
                                                          std::uint64_t total) mutable {
    const auto now = std::chrono::steady_clock::now();
    if (now < due || done >= total) return;
    due = now + 100ms;
    const std::string bar(done * bar_width / total, '#');
    std::fputs(
        fmt("\r\x1b[K[{:<{}}] {:3}% {}", bar, bar_width, done * 100 / total, printable(label.substr(0, 36)))
            .c_str(),
        stderr);
    bar_is_shown = true;
  };
}

}  // namespace cudalink
