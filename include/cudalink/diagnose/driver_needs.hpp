#pragma once

// Which driver a cure takes.

#include "cudalink/analysis/analysis.hpp"

namespace cudalink {

// What one obstacle needs, or more if that would only lead to the next. `gpu` is an index into the target's.
std::optional<Version> driver_to_install(const Analysis& analysis, std::size_t gpu,
                                         const std::optional<Version>& needed);

// For a file whose PTX is too new for the GPU's driver, or whose compression is.
std::optional<Version> driver_for_obstacle(const Analysis& analysis, const KernelFile& file, std::size_t gpu);

// The newest first, and of one major version the runtime's own library.
std::vector<const Runtime*> runtimes_too_new_for(const Analysis& analysis, const Driver& driver);

}  // namespace cudalink
