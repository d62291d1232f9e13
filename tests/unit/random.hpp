#pragma once

// Seeded choices for property tests. The standard's distributions differ between libraries and its engines do
// not, so a failure repeats on every machine.

#include <random>
#include <string>

namespace cudalink {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  template <class Items>
  auto pick(const Items& items) {
    return items[below(std::size(items))];
  }

  // Up to `most` of the pieces, in any order and with repeats.
  template <class Pieces>
  std::string text(const Pieces& pieces, std::size_t most) {
    std::string text;
    for (std::size_t left = below(most + 1); left > 0; --left) text += pick(pieces);
    return text;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace cudalink
