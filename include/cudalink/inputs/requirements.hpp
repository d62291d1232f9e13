#pragma once

// What a wheel declares that it requires, and which libraries that brings.

#include "cudalink/tables/rules.hpp"

namespace cudalink {

struct WheelMetadata {
  std::string name;
  // Normalised, each once. Those for another platform or for an extra are among them.
  Strings requirements;
};

WheelMetadata read_wheel_metadata(std::string_view text);

// Whether installing the distribution brings the library. `searched_packages` are the top-level folders that
// the run path of the file that needs it leads into.
bool distribution_supplies(const Rules& rules, const std::string& distribution, const std::string& library,
                           const Strings& searched_packages);

}  // namespace cudalink
