#pragma once

#include "cudalink/analysis/analysis.hpp"

namespace cudalink {

// Follows simulate_loads, before anything points at a load. Judges a wheel's libraries that fail alone as the
// wheel itself would load them, and notes what was left unchecked.
void add_archive_facts(Context& context, Facts& facts);
// Follows find_kernels. A CUDA runtime that a requirement brings needs its driver, although it is not here.
void add_promised_runtimes(Facts& facts);

}  // namespace cudalink
