// Breaks a paragraph into lines that fit the page.

#include "cudalink/report/wrap.hpp"

namespace cudalink {

Strings folded(std::string_view text, std::size_t first, std::size_t rest) {
  Strings lines(1);
  for (const std::string& word : split_items(text, " ")) {
    const std::size_t width = lines.size() == 1 ? first : rest;
    if (!lines.back().empty() && lines.back().size() + 1 + word.size() > width) lines.emplace_back();
    lines.back() += lines.back().empty() ? word : " " + word;
  }
  return lines;
}

std::string wrapped(std::string_view text, std::string_view lead) {
  const std::size_t width = page_width - std::min(lead.size(), page_width);
  return fmt("{}{}\n", lead,
             join(folded(printable(text), width, width), "\n" + std::string(lead.size(), ' ')));
}

}  // namespace cudalink
