#pragma once

// The commands that install another build of a framework, or of its extension.

#include "installer.hpp"

namespace cudalink {

// The ways to a CUDA build of the framework that fits the target's GPUs and driver. `oldest` rules out
// earlier releases. With Mode::missing, only what the installed one lacks is fetched.
Fixes fixes_by_cuda_build(const Analysis& analysis, const Framework& framework,
                          Installer::Mode mode = Installer::Mode::again,
                          const std::optional<Version>& oldest = {});

// The ways to the release of the framework that an extension requires. None if no build of it fits the
// target.
Fixes fixes_by_required_release(const Analysis& analysis, const Framework& framework,
                                const Requirement& requirement);

// The ways to install these very builds again, after the steps `before`.
Fixes fixes_by_same_build(const Installer& installer, const std::string& description, const Steps& before,
                          const std::vector<const Distribution*>& distributions, Installer::Mode mode);

// The ways to a build of the extension for the framework as it is installed.
Fixes fixes_by_matching_extension(const Analysis& analysis, const Extension& extension);

}  // namespace cudalink
