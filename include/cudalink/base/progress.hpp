#pragma once

// Lets long work report how far it is without knowing about terminals.

#include <cstdint>
#include <functional>
#include <string_view>

namespace cudalink {

// Told how much of some long work is done, in any unit.
using Progress = std::function<void(std::string_view label, std::uint64_t done, std::uint64_t total)>;

}  // namespace cudalink
