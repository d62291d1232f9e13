#pragma once

// Fits prose to the width of a page.

#include "cudalink/base/text.hpp"

namespace cudalink {

inline constexpr std::size_t page_width = 80;

// Breaks at blanks, so a long path stays whole. The first line has `first` columns, and the others `rest`.
Strings folded(std::string_view text, std::size_t first, std::size_t rest);
// Lines that fit the page, broken at blanks. The first starts with `lead`, and the others are indented as
// far.
std::string wrapped(std::string_view text, std::string_view lead);

}  // namespace cudalink
