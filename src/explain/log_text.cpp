// Sees through what terminals and loggers do to a message: colour codes, line prefixes, and words that are
// cut at the end of a line.

#include "log_text.hpp"

#include <algorithm>

namespace cudalink {
namespace {

constexpr std::size_t longest_prefix = 160;
constexpr std::size_t longest_colour_code = 40;
constexpr std::size_t narrowest_page = 30;
constexpr std::size_t widest_page = 400;

// The escape character, and what it becomes in JSON, a pager, a shell or a web page.
constexpr std::string_view escapes[] = {"\x1b(B\x1b", "\x1b", "\\u001b", "\\u001B", "\\x1b", "\\x1B",
                                        "\\033",      "\\e",  "^[",      "ESC",     "␛",     "\xef\xbf\xbd"};

// The length of the code that starts with this bracket, whose escape character is then taken off `out`.
std::size_t take_colour_code(std::string& out, std::string_view code) {
  std::size_t last = 1;
  while (last < code.size() && (is_digit(code[last]) || code[last] == ';' || code[last] == '?')) ++last;
  if (last == code.size() || !is_letter(code[last])) return 0;
  if (code[last] != 'm' && code[last] != 'K' && !out.ends_with('\x1b')) return 0;
  const auto* escape = std::ranges::find_if(escapes, [&](auto spelling) { return out.ends_with(spelling); });
  if (escape != std::end(escapes)) {
    out.resize(out.size() - escape->size());
    return last + 1;
  }
  // A clipboard may drop the escape character.
  return last > 1 && code[last] == 'm' ? last + 1 : 0;
}

// "[rank0]:", "(pid=12)", "web-1 |", "12:00:01Z", "INFO" and "node3:" may; "libfoo.so.1:" and "open" may not.
bool may_end_prefix(std::string_view word) {
  const bool had_colon = word.ends_with(':');
  word.remove_suffix(had_colon ? 1 : 0);
  if (word.empty() || std::string_view("])|>").contains(word.back())) return true;
  if (had_colon && is_digit(word.back())) return !word.contains(".so");
  return std::ranges::none_of(word, [](char byte) { return byte >= 'a' && byte <= 'z'; });
}

std::optional<std::size_t> next_prefix_end(std::string_view text, std::size_t line_start, std::size_t from) {
  const std::size_t limit = std::min(text.size(), line_start + longest_prefix);
  std::size_t word = from;
  for (std::size_t at = from; at < limit && text[at] != '\n'; ++at) {
    if (text[at] == ']' && (at + 1 == limit || !is_blank(text[at + 1]))) return at + 1;
    if (!is_blank(text[at])) continue;
    if (at > word && may_end_prefix(text.substr(word, at - word))) return at + 1;
    word = at + 1;
  }
  return std::nullopt;
}

}  // namespace

bool starts_word(std::string_view text, std::size_t at) {
  // A log in JSON spells its line breaks \n.
  return is_letter(text[at]) && (at == 0 || !is_letter(text[at - 1]) || text.substr(0, at).ends_with("\\n"));
}

bool ends_word(std::string_view text, std::size_t at) {
  if (at >= text.size()) return true;
  if (is_letter(text[at])) return false;
  if (at + 1 == text.size()) return true;
  if (text[at] == '_') return !is_letter(text[at + 1]);
  return !is_digit(text[at - 1]) || !is_digit(text[at + 1]) || !std::string_view(".:-/").contains(text[at]);
}

std::size_t append_without_colours(std::string& out, std::string_view raw, std::size_t limit) {
  std::size_t at = 0;
  while (at < limit) {
    const std::size_t bracket = std::min(raw.find('[', at), limit);
    out += raw.substr(at, bracket - at);
    if (bracket == limit) return limit;
    const std::size_t length = take_colour_code(out, raw.substr(bracket, longest_colour_code));
    if (length == 0) out += '[';
    at = bracket + std::max<std::size_t>(length, 1);
  }
  return at;
}

std::size_t next_letter(std::string_view text, std::size_t at) {
  const std::size_t limit = std::min(text.size(), at + widest_page);
  while (at < limit && !is_letter(text[at]) && text[at] != '\n') ++at;
  return at;
}

std::optional<std::size_t> next_past_prefix(std::string_view text, std::size_t line_start, std::size_t from) {
  const auto end = next_prefix_end(text, line_start, from);
  const std::size_t letter = end ? next_letter(text, *end) : text.size();
  return letter < text.size() && is_letter(text[letter]) ? std::optional(letter) : std::nullopt;
}

std::optional<std::size_t> rest_of_cut_word(std::string_view text, std::size_t at) {
  const std::size_t line_end = at + (text.substr(at).starts_with('\r') ? 1 : 0);
  if (!text.substr(line_end).starts_with('\n')) return std::nullopt;
  const std::string_view before = text.substr(0, line_end).substr(line_end - std::min(line_end, widest_page));
  const std::size_t width = before.size() - (before.rfind('\n') + 1);
  const std::size_t next = line_end + 1;
  const std::string_view after = text.substr(next, widest_page + 1);
  const bool is_full = width >= narrowest_page && std::min(after.find('\n'), after.size()) <= width;
  if (!is_full && !text.substr(0, at).ends_with('-')) return std::nullopt;

  // Lines that follow each other have prefixes of one length.
  const std::size_t start = line_end - width;
  std::size_t prefix = 0;
  while (const auto end = next_prefix_end(text, next, next + prefix)) {
    if (next_prefix_end(text, start, start + prefix) != start + (*end - next)) break;
    prefix = *end - next;
  }
  while (prefix < std::min(after.size(), width) && is_blank(after[prefix]) && is_blank(text[start + prefix]))
    ++prefix;
  const std::string_view rest = text.substr(next + prefix);
  if (rest.empty() || rest.starts_with("lib") || rest.starts_with('/')) return std::nullopt;
  return next + prefix;
}

}  // namespace cudalink
