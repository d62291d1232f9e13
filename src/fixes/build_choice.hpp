#pragma once

// Picks the row of python_builds.json that fits the target.

#include "cudalink/analysis/analysis.hpp"

namespace cudalink {

DriverPlatform platform_of(const Framework& framework);
// The first CUDA release whose code runs on the GPU: that of its family's first member.
Version first_cuda_for(const Toolkits& toolkits, const Gpu& gpu);

bool fits_target(const Analysis& analysis, const Framework& framework, const FrameworkBuild& build);
bool has_release(const FrameworkBuild& build, const std::optional<Version>& release);
// PyPI has one build of each release. For Windows and, until lately, for Arm it is the CPU-only one.
bool is_on_pypi(const Framework& framework, const FrameworkBuild& build);

// The first that has the release `kept`, or else the one that goes on for longest. `oldest` rules out earlier
// releases.
const FrameworkBuild* choose_build(const Analysis& analysis, const Framework& framework,
                                   const std::optional<Version>& kept, const std::optional<Version>& oldest);

}  // namespace cudalink
