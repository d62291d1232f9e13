// Some projects compile a kernel twice: once for one older GPU, and once for all that follow. Their host code
// picks by GPU, so the first is no loss on a newer one.
#pragma once

#include "cudalink/kernels/compatibility.hpp"
#include "cudalink/kernels/device_code.hpp"

namespace cudalink {

// Takes such fatbins out of `lost`. `fits` has one for each of the file's.
void remove_twins(const DeviceCode& code, const std::vector<FatbinFit>& fits, const Gpu& gpu,
                  std::vector<std::size_t>& lost);

}  // namespace cudalink
