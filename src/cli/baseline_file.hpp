#pragma once

#include "cudalink/diagnose/baseline.hpp"

namespace cudalink {

// Reads a report that --format json wrote. An empty path gives no baseline. Throws, with the file's name, if
// it is no such report.
Baseline read_baseline(const std::string& path);

}  // namespace cudalink
