#pragma once

// How the commands print.

#include "cudalink/report/text.hpp"

namespace cudalink {

// If standard output is a terminal: its width, and colour unless the user has set NO_COLOR.
Style terminal_style();
// Throws if the text cannot be written, so that a full disk does not pass for a clean report.
void print_output(std::string_view text);
void print_error(std::string_view message);
// A bar on standard error, if that is a terminal and the work takes a while. Printing anything clears it.
Progress progress_bar();

}  // namespace cudalink
