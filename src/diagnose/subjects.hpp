#pragma once

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// Adds what no check has to look up itself: each file's package, and the scanned files that load it.
void complete_subjects(const Analysis& analysis, Cases& cases);

}  // namespace cudalink
