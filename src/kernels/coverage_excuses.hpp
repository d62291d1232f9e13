#pragma once

#include "cudalink/kernels/coverage.hpp"

namespace cudalink {

// Whether a file's lost kernels matter on one GPU. That depends on its role, and on how the other files fare
// there.
Coverage::Excuse excuse_for_loss(const Kernels& kernels, const CoverageTable& table, std::size_t file,
                                 std::size_t column, const Gpu& gpu);

}  // namespace cudalink
