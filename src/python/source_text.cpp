// Picks strings and assignments out of Python source, which must not be run.

#include "cudalink/python/source_text.hpp"

#include <algorithm>

#include <ranges>
#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}

// name = value, "name": value or ("name", value)
char sign_after_name(bool quoted, bool is_pair) {
  if (is_pair) return ',';
  return quoted ? ':' : '=';
}

// Where the string that starts at `at` ends.
std::size_t end_of_string(std::string_view source, std::size_t at) {
  const std::string triple(3, source[at]);
  const bool is_long = source.substr(at).starts_with(triple);
  const std::string_view quote = source.substr(at, is_long ? 3 : 1);
  for (at += quote.size(); at < source.size(); ++at) {
    if (source[at] == quote.front() && source.substr(at).starts_with(quote)) return at + quote.size();
    if (source[at] == '\n' && !is_long) return at;
    if (source[at] == '\\') ++at;
  }
  return source.size();
}

}  // namespace

Strings lines_of(const FileSystem& files, const std::string& path) {
  const std::string text = files.read_text(path).value_or("");
  return split_items(std::string_view(text).substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0), "\r\n");
}

Strings metadata_fields(const FileSystem& files, const std::string& info, const std::string& field) {
  const std::string file = join_path(info, info.ends_with(".dist-info") ? "METADATA" : "PKG-INFO");
  const std::string text = files.read_text(file).value_or("");
  Strings values;
  for (const auto piece : std::views::split(text, '\n')) {
    const std::string_view line(piece);
    // The description after the first empty line may quote anything.
    if (line.empty() || line == "\r") break;
    if (line.find(':') == field.size() && lower_case(line.substr(0, field.size())) == field)
      values.emplace_back(trim(line.substr(field.size() + 1)));
  }
  return values;
}

Strings string_literals(std::string_view source) {
  Strings literals;
  for (std::size_t at = 0; at < source.size(); ++at) {
    const char quote = source[at];
    if (quote == '#') at = std::min(source.find('\n', at), source.size());
    if (quote != '"' && quote != '\'') continue;
    const bool raw = at > 0 && source[at - 1] == 'r';
    std::string& literal = literals.emplace_back();
    for (++at; at < source.size() && source[at] != quote && source[at] != '\n'; ++at) {
      if (source[at] == '\\' && !raw && at + 1 < source.size()) ++at;
      literal += source[at];
    }
  }
  return literals;
}

Strings top_level_statements(std::string_view source) {
  if (source.starts_with("\xef\xbb\xbf")) source.remove_prefix(3);
  Strings statements;
  for (std::size_t at = 0; at < source.size(); ++at) {
    const bool is_wanted = is_word_letter(source[at]);
    std::string statement;
    for (int brackets = 0; at < source.size() && (source[at] != '\n' || brackets > 0);) {
      const char letter = source[at];
      const std::size_t start = at++;
      if (letter == '#' || letter == '\\') {
        at = std::min(source.find('\n', at), source.size());
        if (letter == '\\') ++at;
        continue;
      }
      if (letter == '"' || letter == '\'') at = end_of_string(source, start);
      if (is_word_letter(letter) || letter == ' ') {
        while (at < source.size() && (is_word_letter(source[at]) || source[at] == ' ')) ++at;
      }
      if (letter == '(' || letter == '[' || letter == '{') ++brackets;
      if (letter == ')' || letter == ']' || letter == '}') --brackets;
      if (is_wanted) statement += letter == '\n' || letter == '\r' ? " " : source.substr(start, at - start);
    }
    if (is_wanted) statements.push_back(std::move(statement));
  }
  return statements;
}

std::optional<std::string> assigned_text(std::string_view source, std::string_view name) {
  for (std::size_t at = source.find(name); at != std::string_view::npos; at = source.find(name, at + 1)) {
    std::string_view rest = source.substr(at + name.size(), 200);
    rest = rest.substr(0, rest.find('\n'));
    const char before = at == 0 ? '\n' : source[at - 1];
    if (rest.empty() || is_word_letter(before) || is_word_letter(rest.front())) continue;
    const bool quoted = (before == '"' || before == '\'') && rest.front() == before;
    // A list of names, such as __all__, looks like a pair too, but has no bracket around each name.
    const bool is_pair = quoted && at >= 2 && source[at - 2] == '(';
    const std::size_t sign = rest.find(sign_after_name(quoted, is_pair));
    if (sign == std::string_view::npos || (quoted && sign != 1) || (!quoted && before != '\n')) continue;
    const std::string_view value = trim(rest.substr(sign + 1));
    if (value.starts_with("None")) return "";
    if (value.starts_with('"') || value.starts_with('\'')) return string_literals(value).front();
  }
  return std::nullopt;
}

}  // namespace cudalink
