#pragma once

// Which symbols of a macOS file would be missing.

#include "cudalink/loader/record.hpp"
#include "cudalink/tables/rules.hpp"

namespace cudalink {

// Adds to the step the symbols of `user` that dyld would not find. `scope` is where a flat lookup searches.
void bind_mach_o(const LoadRecord& record, const Rules& rules, std::size_t user,
                 const std::vector<std::size_t>& scope, bool bind_now, LoadStep& step);

}  // namespace cudalink
