// Finds the anchors of all known errors in one pass over a log, with an Aho-Corasick automaton that sees only
// letters and digits.

#include "anchor_search.hpp"

#include <algorithm>
#include <array>

#include "log_text.hpp"

namespace cudalink {
namespace {

// A row has a column for all other bytes, one for each letter and digit, and one for a line break. Its size
// is even, so a step's low bit can say that there is more to do: an anchor ends, or may go on past a prefix.
constexpr std::uint32_t line_break_column = 1 + 26 + 10;
constexpr std::uint32_t row_size = line_break_column + 1;
constexpr std::uint32_t stops = 1;

// Each look-up waits for the one before, so the text is cut into lanes that are walked side by side.
constexpr std::size_t lanes = 4;
constexpr std::size_t lane_overlap = 2048;

constexpr auto column_of = [] {
  std::array<std::uint8_t, 256> table{};
  for (std::size_t i = 0; i < 26; ++i) table['a' + i] = table['A' + i] = static_cast<std::uint8_t>(1 + i);
  for (std::size_t i = 0; i < 10; ++i) table['0' + i] = static_cast<std::uint8_t>(27 + i);
  table['\n'] = line_break_column;
  return table;
}();

std::uint32_t column(char byte) { return column_of[static_cast<unsigned char>(byte)]; }

}  // namespace

AnchorSearch::AnchorSearch(const Strings& anchors) : nodes_(1), steps_(row_size) {
  std::size_t letters = 1;
  for (const std::string& anchor : anchors) letters += anchor.size();
  steps_.reserve(letters * row_size);
  for (std::size_t i = 0; i < anchors.size(); ++i) {
    State state = 0;
    for (const char letter : anchors[i]) {
      if (step(state, letter) == 0) {
        steps_[state + column(letter)] = static_cast<State>(steps_.size());
        steps_.resize(steps_.size() + row_size);
        nodes_.push_back({node(state).depth + 1});
      }
      state = step(state, letter);
    }
    nodes_[state / row_size].anchors.push_back(i);
  }
  link_failures();
}

AnchorSearch::State AnchorSearch::step(State state, char byte) const { return steps_[state + column(byte)]; }

const AnchorSearch::Node& AnchorSearch::node(State state) const { return nodes_[state / row_size]; }

void AnchorSearch::link_failures() {
  // Each node, shallowest first, with the node of its longest proper suffix.
  std::vector<std::pair<State, State>> queue{{0, 0}};
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const auto [state, suffix] = queue[i];
    if (state != 0)
      std::ranges::copy(node(suffix).anchors, std::back_inserter(nodes_[state / row_size].anchors));
    for (std::uint32_t letter = 1; letter < line_break_column; ++letter) {
      const State fallback = state == 0 ? 0 : steps_[suffix + letter];
      State& next = steps_[state + letter];
      if (next != 0) queue.emplace_back(next, fallback);
      if (next == 0) next = fallback;
    }
  }
  for (State& next : steps_) next |= node(next).anchors.empty() ? 0 : stops;
  for (State state = 0; state < steps_.size(); state += row_size) {
    steps_[state] = state;
    steps_[state + line_break_column] = state == 0 ? 0 : state | stops;
  }
}

void AnchorSearch::follow_past_prefix(std::string_view text, std::size_t line_start, State state,
                                      std::vector<Hit>& hits) const {
  std::optional<std::size_t> start = line_start;
  while ((start = next_past_prefix(text, line_start, *start))) {
    State next = state;
    std::size_t taken = 0;
    for (std::size_t at = *start; at < text.size(); ++at) {
      if (text[at] == '\n') {
        if (taken > 0) follow_past_prefix(text, at + 1, next, hits);
        break;
      }
      if (!is_letter(text[at])) continue;
      next = step(next, text[at]) & ~stops;
      // What is left lies wholly on this line, where the main pass finds it.
      if (node(next).depth <= ++taken) break;
      for (const std::size_t anchor : node(next).anchors) hits.push_back({anchor, at + 1, true});
    }
  }
}

AnchorSearch::State AnchorSearch::stop_at(std::string_view text, std::size_t at, State state,
                                          std::vector<Hit>& hits) const {
  if (text[at] != '\n') {
    for (const std::size_t anchor : node(state).anchors) hits.push_back({anchor, at + 1});
  } else if (node(state).depth > 1 || at < 2 || !is_letter(text[at - 1]) || !is_letter(text[at - 2])) {
    // The last letter of most lines begins some anchor, but only one that begins a word can count.
    follow_past_prefix(text, at + 1, state, hits);
  }
  return state;
}

std::vector<AnchorSearch::Hit> AnchorSearch::find(std::string_view text) const {
  const std::size_t length = std::min(text.size(), text.size() / lanes + lane_overlap);
  std::array<std::size_t, lanes> starts{};
  for (std::size_t lane = 0; lane < lanes; ++lane)
    starts[lane] = std::min(lane * (text.size() / lanes), text.size() - length);
  std::vector<Hit> hits;
  std::array<State, lanes> states{};
  const State* const steps = steps_.data();
  for (std::size_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const State next = steps[states[lane] + column(text[starts[lane] + i])];
      states[lane] = (next & stops) == 0 ? next : stop_at(text, starts[lane] + i, next & ~stops, hits);
    }
  }
  std::ranges::sort(hits);
  hits.erase(std::ranges::unique(hits).begin(), hits.end());
  return hits;
}

}  // namespace cudalink
