#pragma once

#include "cudalink/analysis/analysis.hpp"
#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// src/diagnose/causes/NAME.cpp defines check_NAME, and the build lists them.
using Check = void(const Facts& facts, Findings& findings);
std::vector<Check*> all_checks();

// One finding for each cause, the most severe first.
Findings run_checks(const Facts& facts);

}  // namespace cudalink
