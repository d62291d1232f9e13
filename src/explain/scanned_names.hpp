#pragma once

// What a scan knows of the library, symbol or version that an error names.

#include "cudalink/explain/explanation.hpp"

namespace cudalink {

bool is_about(const Analysis& analysis, const Finding& finding, const std::string& name);

// Empty if no scanned file has any use for the name.
std::optional<NameUse> find_use(const Analysis& analysis, const std::string& name);

}  // namespace cudalink
