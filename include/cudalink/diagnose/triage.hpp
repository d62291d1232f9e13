#pragma once

// From the cases that the checks found to one finding for each cause.

#include "cudalink/diagnose/policy.hpp"

namespace cudalink {

struct Triage {
  Findings findings;        // the most severe first
  std::size_t ignored = 0;  // the findings from which the policy took a file
};

Triage triage(Cases cases, const Policy& policy, const Locations& locations);

}  // namespace cudalink
