#pragma once

#include "cudalink/diagnose/finding.hpp"
#include "cudalink/fixes/fix.hpp"

namespace cudalink {

// What to do about a finding, for all the files that are left in it.
Fixes fixes_for(const Analysis& analysis, const Finding& finding);

}  // namespace cudalink
