// A log arrives in pieces of any size and is searched in blocks. Neither cut may show in the result.

#include "cudalink/explain/log_reader.hpp"

#include <catch2/catch_test_macros.hpp>
#include <functional>

#include "random.hpp"

using namespace cudalink;

namespace {

std::vector<KnownError> some_errors() {
  return {{.name = "kernel", .texts = {"no kernel image is available for execution"}},
          {.name = "library", .texts = {"lib*: cannot open shared object file"}},
          {.name = "symbol", .texts = {"undefined symbol: *"}}};
}

// Plain, in colour, and wrapped behind a prefix.
constexpr std::string_view messages[] = {
    "RuntimeError: CUDA error: no kernel image is available for execution on the device\n",
    "\x1b[1;31mno kernel \x1b[0mimage is\x1b[38;5;196m available for execution\x1b[0m\n",
    "[rank0]: CUDA error: no kernel image is\n[rank0]: available for execution\n",
    "ImportError: libcudnn.so.9: cannot open shared object file\n",
    "libcublas.so.12: \\u001b[31mcannot open\\u001b[0m shared object file\r\n",
    "_C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi\n",
    "undefined symbol: \x1b[1mncclCommRegister\x1b[0m\n"};

constexpr std::string_view noise[] = {"step 12 loss 0.25\n", "[INFO] no kernel was cached\n", "\n",
                                      "\x1b[32mok\x1b[0m\n"};

// All that the reader reports, when each piece has the size that `next_size` gives.
Strings sightings_in(std::string_view log, const std::function<std::size_t()>& next_size) {
  static const std::vector<KnownError> errors = some_errors();
  LogReader reader(errors);
  while (!log.empty()) {
    const std::string_view piece = log.substr(0, next_size());
    reader.feed(piece);
    log.remove_prefix(piece.size());
  }
  Strings found;
  for (const Sighting& seen : reader.finish())
    found.push_back(
        fmt("{} at line {}: {} [{}]", seen.error->name, seen.line, seen.text, join(seen.subjects, " ")));
  return found;
}

Strings sightings_in_one_piece(std::string_view log) {
  return sightings_in(log, [&] { return log.size(); });
}

}  // namespace

TEST_CASE("a log's result does not depend on the pieces that it is fed in") {
  Random random(6);
  for (int round = 0; round < 200; ++round) {
    std::string log;
    for (int line = 0; line < 4; ++line) {
      log += random.text(noise, 5);
      log += random.pick(messages);
    }
    CAPTURE(printable(log));
    const Strings whole = sightings_in_one_piece(log);
    REQUIRE_FALSE(whole.empty());
    REQUIRE(sightings_in(log, [] { return 1; }) == whole);
    REQUIRE(sightings_in(log, [&] { return 1 + random.below(100); }) == whole);
  }
}

TEST_CASE("a message is found wherever the end of a block cuts it") {
  // The reader searches once it has 512 KiB, and leaves the last 8 KiB of that to the next search.
  constexpr std::size_t block = 512 << 10;
  constexpr std::size_t block_ends[] = {block, block - (8 << 10)};
  constexpr std::size_t piece = 16;
  Random random(7);
  std::string filler;
  while (filler.size() < block) filler += "step 12 loss 0.25\n";
  for (const std::size_t end : block_ends) {
    for (const std::string_view message : messages) {
      const std::size_t start = end - 1 - random.below(message.size());
      const std::string log =
          filler.substr(0, start) + "\n" + std::string(message) + filler.substr(0, 20'000);
      CAPTURE(start, printable(message));
      const Strings whole = sightings_in_one_piece(log);
      REQUIRE(whole.size() == 1);
      REQUIRE(sightings_in(log, [] { return piece; }) == whole);
    }
  }
}
