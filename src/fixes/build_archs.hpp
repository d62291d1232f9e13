#pragma once

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

// "sm_75, sm_80, compute_80"
std::string describe_images(const Fatbin& fatbin);
// The settings that build what `fatbin` was built for, and SASS for each of `sass` and PTX for each of `ptx`
// too.
std::vector<Fix> fixes_by_rebuilding(const Facts& facts, const KernelFile& file, const Fatbin& fatbin,
                                     const std::set<Arch>& sass, const std::set<Arch>& ptx = {});
// What one obstacle needs, or more if that would only lead to the next. `gpu` is one of the target's.
std::optional<Version> driver_to_install(const Facts& facts, const Gpu& gpu,
                                         const std::optional<Version>& needed);
// All that one upgrade cures is one finding.
std::string old_driver_cause(const Driver& driver, const std::optional<Version>& to_install);
// "install driver 570.26 or later", for the driver that came with a CUDA release.
Fix fix_by_newer_driver(const std::optional<Version>& driver);

}  // namespace cudalink
