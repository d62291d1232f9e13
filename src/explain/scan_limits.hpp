#pragma once

#include "cudalink/explain/explanation.hpp"

namespace cudalink {

// Empty if every check that the suspect needs has run.
std::vector<ScanLimit> scan_limits(const Analysis& analysis, const Suspect& suspect);

}  // namespace cudalink
