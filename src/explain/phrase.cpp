// Matches the text of one known error, with its wildcards, and picks out the library or symbol that it names.

#include "phrase.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "cudalink/base/error.hpp"
#include "log_text.hpp"

namespace cudalink {
namespace {

constexpr std::size_t shortest_anchor = 5;
constexpr std::size_t longest_name = 100;  // of a file; a symbol never stands before an anchor
constexpr std::size_t longest_symbol = 2000;
constexpr std::size_t longest_gap = 400;
// Between two letters: a frame's padding can fill a line.
constexpr std::size_t longest_pause = 300;

// The end of the path, symbol or operator that goes on at `at`.
std::size_t end_of_name(std::string_view text, std::size_t at) {
  const std::size_t limit = std::min(text.size(), at + longest_symbol);
  while (at < limit) {
    if (text.substr(at).starts_with("::")) {
      at += 2;
    } else if (is_letter(text[at]) || std::string_view("_.+-@?$/").contains(text[at])) {
      ++at;
    } else {
      break;
    }
  }
  return at;
}

bool is_whole_name(const std::string& name) {
  return name.starts_with("_Z") ? demangle(name) != name : name.contains(".so") || name.contains(".dylib");
}

// Adds what the next lines hold of a symbol or a library's name, if that makes it a whole one.
std::string completed(std::string name, std::string_view text, std::size_t end) {
  const bool is_symbol = name.starts_with("_Z");
  if (!is_symbol && (!name.starts_with("lib") || is_whole_name(name))) return name;
  std::string joined = name;
  while (const auto rest = rest_of_cut_word(text, end)) {
    end = end_of_name(text, *rest);
    if (end == *rest || joined.size() > longest_symbol) break;
    joined += text.substr(*rest, end - *rest);
    // A sentence's first word, such as "is", would pass for more parameters.
    const bool starts_sentence = end < text.size() && is_blank(text[end]) && end - *rest < 4;
    if (is_whole_name(joined) && !(starts_sentence && is_whole_name(name))) name = joined;
  }
  return name;
}

}  // namespace

Phrase::Phrase(std::string_view written) {
  using enum Part::Kind;
  bool goes_on = false;  // whether the next letter belongs to the last part
  for (const std::string& word : split_items(written, " ")) {
    const bool is_subject = subject_past_ == 0 && word.contains('*');
    if (is_subject) subject_first_ = parts_.size();
    if (word == "..." && !parts_.empty()) parts_.push_back({gap});
    goes_on = goes_on && !is_subject && word != "...";
    bool any_in_word = false;
    char last = ' ';  // the last letter or *
    bool is_after_punctuation = false;
    for (const char byte : word) {
      if (byte != '*' && !is_letter(byte)) {
        is_after_punctuation = any_in_word;
        continue;
      }
      // Otherwise c10/* would match C1083, and *._C any name that ends in c.
      if (std::exchange(is_after_punctuation, false) && (byte == '*' || last == '*'))
        parts_.push_back({punctuation});
      last = byte;
      if (byte == '*') {
        if (!any_in_word) parts_.push_back({any_letter, "*"});
        parts_.push_back({star});
      } else if (goes_on) {
        parts_.back().letters += folded(byte);
      } else {
        parts_.push_back({letters, std::string(1, folded(byte))});
      }
      any_in_word = true;
      goes_on = byte != '*';
    }
    if (is_subject) subject_past_ = parts_.size();
    goes_on = goes_on && !is_subject;
  }
  if (!parts_.empty() && parts_.back().kind == gap) parts_.pop_back();
  const auto longest =
      std::ranges::max_element(parts_, {}, [](const Part& part) { return part.letters.size(); });
  if (longest == parts_.end() || longest->letters.size() < shortest_anchor) {
    throw Error::of_option("--rules", fmt(": the text \"{}\" needs {} ASCII letters or digits in a row",
                                          written, shortest_anchor));
  }
  anchor_ = static_cast<std::size_t>(longest - parts_.begin());
  // A line's prefix may lie between two parts.
  reach_ = anchor_ == 0 ? 0 : longest_name;
  const auto most_letters = [](const Part& part) {
    if (part.kind == star) return longest_name;
    return part.kind == gap ? longest_gap : part.letters.size();
  };
  for (const Part& part : std::span(parts_).first(anchor_ + 1)) reach_ += most_letters(part);
}

bool Phrase::match_letters(std::string_view text, std::size_t at, std::size_t part, std::size_t done,
                           Match& match) const {
  const std::string& wanted = parts_[part].letters;
  const bool starts_subject = part == subject_first_ && subject_past_ > 0;
  for (std::size_t pause = 0; done < wanted.size(); ++at) {
    if (at >= text.size() || pause > longest_pause) return false;
    if (is_letter(text[at])) {
      if (parts_[part].kind == Part::Kind::letters && folded(text[at]) != wanted[done]) return false;
      if (done++ == 0 && starts_subject) match.subject_begin = at;
      pause = 0;
      continue;
    }
    ++pause;
    if (text[at] != '\n') continue;
    // The longest prefix first, so that no part of one passes for a name. The first letter is tried last.
    std::vector<std::size_t> starts;
    std::optional<std::size_t> start = next_letter(text, at + 1);
    while ((start = next_past_prefix(text, at + 1, *start))) starts.insert(starts.begin(), *start);
    for (const std::size_t letter : starts) {
      if (match_letters(text, letter, part, done, match)) return true;
    }
  }
  return match_part(text, at, part + 1, match);
}

bool Phrase::match_star(std::string_view text, std::size_t at, std::size_t part, Match& match) const {
  if (part + 1 == parts_.size()) return match_part(text, end_of_name(text, at), part + 1, match);
  const std::size_t limit = std::min(part < anchor_ ? match.anchor_end : text.size(), at + longest_symbol);
  while (at < limit) {
    if (match_part(text, at, part + 1, match)) return true;
    if (is_blank(text[at])) return false;
    if (text[at] != '\n' && text[at] != '\r') {
      ++at;
    } else if (const auto rest = rest_of_cut_word(text, at)) {
      at = *rest;
    } else {
      return false;
    }
  }
  return false;
}

bool Phrase::match_part(std::string_view text, std::size_t at, std::size_t part, Match& match) const {
  using enum Part::Kind;
  if (part == subject_past_) match.subject_end = at;
  if (part == parts_.size()) {
    match.end = at;
    return parts_.back().kind != letters || ends_word(text, at);
  }
  if (parts_[part].kind == star) return match_star(text, at, part, match);
  if (parts_[part].kind == punctuation)
    return at < text.size() && !is_letter(text[at]) && match_part(text, at, part + 1, match);
  if (parts_[part].kind != gap) return match_letters(text, at, part, 0, match);
  if (!ends_word(text, at)) return false;
  for (const std::size_t limit = std::min(text.size(), at + longest_gap); at < limit; ++at) {
    if (starts_word(text, at) && match_part(text, at, part + 1, match)) return true;
  }
  return false;
}

std::optional<Phrase::Match> Phrase::match_around(std::string_view text, std::size_t anchor_end,
                                                  bool wrapped) const {
  const std::size_t first = anchor_end - std::min(anchor_end, longest_symbol);
  std::size_t letters_left = reach_ + (wrapped ? longest_gap : 0);
  for (std::size_t at = anchor_end; at-- > first && letters_left > 0;) {
    if (!is_letter(text[at])) continue;
    --letters_left;
    Match match{.begin = at, .anchor_end = anchor_end};
    const bool may_start = parts_[0].kind != Part::Kind::letters || folded(text[at]) == parts_[0].letters[0];
    if (may_start && starts_word(text, at) && match_part(text, at, 0, match) && match.end >= anchor_end)
      return match;
  }
  return std::nullopt;
}

std::string Phrase::subject(std::string_view text, const Match& match) const {
  if (subject_past_ == 0) return "";
  std::size_t begin = match.subject_begin;
  const bool is_open = parts_[subject_first_].kind == Part::Kind::any_letter;
  while (begin > 0 && match.subject_begin - begin < longest_name &&
         (text[begin - 1] == '_' || (is_open && end_of_name(text.substr(begin - 1, 1), 0) == 1)))
    --begin;
  const std::size_t end = end_of_name(text, match.subject_end);
  std::string name;
  for (std::size_t at = begin; at < end; ++at) {
    if (text[at] == '\n' || text[at] == '\r') at = rest_of_cut_word(text, at).value_or(at);
    if (text[at] == '/' || text[at] == '\\') name.clear();
    if (text[at] > ' ' && text[at] != '/' && text[at] != '\\') name += text[at];
  }
  name = completed(std::move(name), text, end);
  return name.substr(0, name.find_last_not_of('.') + 1);
}

}  // namespace cudalink
