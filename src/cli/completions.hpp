#pragma once

// Tab completion for shells.

#include "help.hpp"

namespace cudalink {

// A script for bash, zsh or fish. The rule ids complete the arguments that take one.
std::string completion_script(const std::string& shell, const Commands& commands, const Strings& rule_ids);

}  // namespace cudalink
