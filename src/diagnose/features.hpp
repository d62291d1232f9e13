// A package that loses only a feature still works.
#pragma once

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// Turns an error into a warning where all the files that fail are features of their packages.
void soften_for_features(const Analysis& analysis, Cases& cases);

}  // namespace cudalink
