#pragma once

// For a finding about packages that is the cause of what the loader would report.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

// The finding replaces the loader's own, quotes its first error, and becomes an error itself.
void stand_in_for(const Gap& gap, Finding& finding);
void stand_in_for(const Miss& miss, Finding& finding);
bool has_loader_error(const Finding& finding);

}  // namespace cudalink
