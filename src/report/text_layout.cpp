// Colours and aligned tables for the terminal.

#include <algorithm>

#include "cudalink/report/text.hpp"

namespace cudalink {
namespace {

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(printable(text), [](char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace

std::string Style::operator()(std::string_view text, Tone tone) const {
  constexpr std::string_view codes[] = {"", "1", "2", "32", "1;36", "1;33", "1;31"};
  if (!colour || tone == Tone::plain) return printable(text);
  return fmt("\x1b[{}m{}\x1b[0m", codes[static_cast<int>(tone)], printable(text));
}

std::string table_text(const std::vector<std::vector<Cell>>& rows, const Style& style,
                       std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i].text));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i].text), ' ');
      const std::string shown = row[i].text.empty() ? "" : style(row[i].text, row[i].tone);
      line += (row[i].to_right ? padding + shown : shown + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace cudalink
