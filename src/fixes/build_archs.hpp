#pragma once

#include <set>

#include "building_blocks.hpp"

namespace cudalink {

// The settings that build what `fatbin` was built for, and also SASS for each of `sass` and PTX for each of
// `ptx`. The last is for nvcc itself.
Fixes fixes_by_rebuilding(const Analysis& analysis, const KernelFile& file, const Fatbin& fatbin,
                          const std::set<Arch>& sass, const std::set<Arch>& ptx = {});

}  // namespace cudalink
