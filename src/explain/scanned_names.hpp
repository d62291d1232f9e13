#pragma once

// What a scan knows of the library, symbol or version that an error names.

#include "cudalink/analysis/analysis.hpp"
#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

bool is_about(const Facts& facts, const Finding& finding, const std::string& name);
// "libfoo.so is found at ..." or "app needs foo"; empty if no scanned file has any use for the name.
std::optional<std::string> describe_use(const Facts& facts, const std::string& name);

}  // namespace cudalink
