// Picks strings and assignments out of Python source, which must not be run.

#include "cudalink/python/source_text.hpp"

#include <algorithm>

#include "cudalink/base/file_system.hpp"

namespace cudalink {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// name = value, "name": value or ("name", value)
char sign_after_name(bool quoted, bool is_pair) {
  if (is_pair) return ',';
  return quoted ? ':' : '=';
}

}  // namespace

Strings lines_of(const FileSystem& files, const std::string& path) {
  const std::string text = files.read_text(path).value_or("");
  return split_items(std::string_view(text).substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0), "\r\n");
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
