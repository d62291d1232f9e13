#pragma once

#include "cudalink/report/words.hpp"

namespace cudalink {

// A SARIF 2.1.0 log of one run, for code-scanning services. `version` is this program's.
std::string report_sarif(const Diagnosis& diagnosis, std::string_view version);

}  // namespace cudalink
