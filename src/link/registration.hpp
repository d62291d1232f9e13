#pragma once

// What shows that a library is a backend which has to be linked, for any pair of libX and libX_cuda.

#include "cudalink/inputs/context.hpp"
#include "cudalink/loader/process.hpp"
#include "cudalink/resolve/load.hpp"

namespace cudalink {

// Any C++ library may hold its own instances of the standard templates, so they are nobody's registry.
bool is_standard_symbol(const std::string& symbol);
// Whether the core, or a library under it that is neither the system's nor NVIDIA's, defines the symbol.
bool is_symbol_of_core(const Rules& rules, const Load& load, std::size_t core, const std::string& symbol);
// Whether the table calls the backend a plug-in, or the core or the scanned file names it and calls dlopen.
bool is_opened_by_design(const Rules& rules, const Load& load, std::size_t core, const std::string& backend);
// The run path that `owner` would need to find the file; empty if it finds it already.
std::string run_path_needed(Context& context, const Load& load, std::size_t owner, const std::string& path);

}  // namespace cudalink
