#pragma once

// Causes that several checks arrive at.

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// All that one upgrade of the driver cures is one finding.
inline CauseKey old_driver_cause(const Driver& driver, const std::optional<Version>& to_install) {
  return {.name = driver.label(), .detail = to_install.value_or(Version()).text()};
}

// In a Python environment, packages are mended whole.
struct ReplaceableBuild {
  // The one of which another build would replace the file. Null if the file is the user's to rebuild.
  const Framework* framework = nullptr;
  // The file is of an extension that is released with the framework.
  bool is_of_extension = false;
};

ReplaceableBuild replaceable_build_of(const Analysis& analysis, const std::string& file);

}  // namespace cudalink
