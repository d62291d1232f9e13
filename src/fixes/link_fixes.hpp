#pragma once

#include "cudalink/diagnose/checks.hpp"
#include "cudalink/link/dropped_libraries.hpp"

namespace cudalink {

// The change to the build system's own file, if that is known; then the linker's flags; then what needs no
// new link.
std::vector<Fix> fixes_by_linking(const Facts& facts, const Drop& drop);

}  // namespace cudalink
