#pragma once

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

// No command can reach a member of an archive. Turns each that tries into advice for the unpacked files.
void adapt_fixes_to_archives(const Facts& facts, Findings& findings);

}  // namespace cudalink
