#pragma once

// The fast first pass over a log, which finds the few places that are worth matching.

#include <cstdint>

#include "cudalink/base/text.hpp"

namespace cudalink {

// Finds many runs of letters in one pass, at one table look-up a byte however many there are (Aho-Corasick).
// It passes over all that is not a letter or digit, and over the prefix of a line that an anchor runs into.
class AnchorSearch {
 public:
  struct Hit {
    std::size_t anchor = 0;
    std::size_t end = 0;
    bool wrapped = false;  // it runs over a line's prefix
    auto operator<=>(const Hit&) const = default;
  };

  // The anchors are of lower-case letters and digits, and may repeat.
  explicit AnchorSearch(const Strings& anchors);

  // By anchor, then by place.
  std::vector<Hit> find(std::string_view text) const;

 private:
  // The offset of a node's row in `steps_`.
  using State = std::uint32_t;

  struct Node {
    std::size_t depth = 0;
    std::vector<std::size_t> anchors;  // those that end here
  };

  State step(State state, char byte) const;
  const Node& node(State state) const;
  void link_failures();
  State stop_at(std::string_view text, std::size_t at, State state, std::vector<Hit>& hits) const;
  void follow_past_prefix(std::string_view text, std::size_t line_start, State state,
                          std::vector<Hit>& hits) const;

  std::vector<Node> nodes_;
  std::vector<State> steps_;
};

}  // namespace cudalink
