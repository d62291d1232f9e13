#pragma once

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// src/diagnose/causes/NAME.cpp defines check_NAME, and the build lists them.
using Check = void(const Analysis& analysis, Cases& cases);
std::vector<Check*> all_checks();

}  // namespace cudalink
