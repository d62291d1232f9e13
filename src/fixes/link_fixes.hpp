#pragma once

#include "building_blocks.hpp"

namespace cudalink {

// The change to the build system's own file, if that is known; then the linker's flags; then what needs no
// new link.
Fixes fixes_by_linking(const Analysis& analysis, const Drop& drop);

}  // namespace cudalink
