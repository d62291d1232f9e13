#pragma once

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

// In a Python environment, packages are mended whole and by their installer. This adds those commands to
// findings about single files, and joins the findings that one of them cures.
void fit_to_environment(const Facts& facts, Findings& findings);

}  // namespace cudalink
