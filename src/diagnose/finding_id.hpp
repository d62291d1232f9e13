#pragma once

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// The same for the same rule and cause, wherever the files lie and however their paths were typed.
std::string finding_id(const Case& found, const Locations& locations);

}  // namespace cudalink
