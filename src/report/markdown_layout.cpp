// Puts text from scanned files into Markdown so that it is shown as it is, and never becomes markup.

#include <algorithm>

#include "cudalink/report/markdown.hpp"

namespace cudalink {
namespace {

std::string longer_ticks_than_in(std::string_view text, std::size_t least) {
  std::string ticks(least, '`');
  while (text.contains(ticks)) ticks += '`';
  return ticks;
}

// Other words could become emphasis, a link, HTML, a mention or an issue number.
bool is_plain(std::string_view word) {
  const auto is_harmless = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter >= 0x80 ||
           std::string_view(",.;'\"()+=%-?").contains(static_cast<char>(letter));
  };
  return std::ranges::all_of(word, is_harmless) && !lower_case(word).contains("www.");
}

std::string markdown_word(const std::string& word) {
  const std::string core = word.substr(0, word.find_last_not_of(",.:;") + 1);
  if (is_plain(core)) return word;
  const std::string ticks = longer_ticks_than_in(core, 1);
  const std::string_view pad = core.contains('`') ? " " : "";
  return fmt("{0}{1}{2}{1}{0}{3}", ticks, pad, core, word.substr(core.size()));
}

}  // namespace

std::string markdown_line(std::string_view text) {
  Strings words = split(printable(text), " ");
  std::ranges::transform(words, words.begin(), markdown_word);
  return join(words, " ");
}

std::string markdown_block(std::string_view lines) {
  return fmt("{0}text\n{1}\n{0}\n", longer_ticks_than_in(lines, 3),
             lines.substr(0, lines.find_last_not_of('\n') + 1));
}

std::string markdown_table(const std::vector<Strings>& rows) {
  std::string text;
  for (const Strings& row : rows) {
    for (const std::string& cell : row) text += "| " + replace_all(cell, "|", "\\|") + " ";
    text += "|\n";
    if (&row == rows.data()) text += "|" + join(Strings(row.size(), "---"), "|") + "|\n";
  }
  return text;
}

}  // namespace cudalink
