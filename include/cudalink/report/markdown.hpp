#pragma once

// Output for a bug report.

#include "cudalink/report/words.hpp"

namespace cudalink {

// Leaves out the home folder and the user's name. `program` is this program's name and version.
std::string report_markdown(const Diagnosis& diagnosis, std::string_view program);

// One line that renders as the text itself: words that could be taken for markup become code.
std::string markdown_line(std::string_view text);
// A fenced block that nothing in the lines can close.
std::string markdown_block(std::string_view lines);
// The first row is the heading. The cells are markdown already.
std::string markdown_table(const std::vector<Strings>& rows);

}  // namespace cudalink
