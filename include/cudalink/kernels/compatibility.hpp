#pragma once

// Whether device code can run on a GPU. docs/compatibility.md gives the rules and their sources.

#include "cudalink/formats/fatbin.hpp"
#include "cudalink/kernels/gpu.hpp"

namespace cudalink {

// Best first.
enum class Fit { native, jit, unknown, needs_zstd_driver, ptx_too_new, jit_unavailable, none };

inline bool is_usable(Fit fit) { return fit <= Fit::jit; }

struct FatbinFit {
  Fit fit = Fit::none;
  const DeviceImage* image = nullptr;  // the one that fits best
};

// The first CUDA release whose driver unpacks zstd images.
Version first_cuda_with_zstd();

Fit judge(const DeviceImage& image, const Gpu& gpu, const Toolkits& toolkits);
FatbinFit judge(const Fatbin& fatbin, const Gpu& gpu, const Toolkits& toolkits);

// Whether the fatbin was built for "a" or "f" targets alone, so that its host must choose it by GPU.
bool is_arch_specific(const Fatbin& fatbin);

}  // namespace cudalink
