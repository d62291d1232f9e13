#pragma once

#include <string_view>

namespace cudalink {

// Generated from kernel.ptx by the build.
std::string_view probe_kernel_ptx();
std::string_view probe_kernel_sass();

}  // namespace cudalink
