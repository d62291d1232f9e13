#pragma once

// A Python distribution is spelt in many ways: Flash_Attn, flash.attn and flash-attn are one.

#include <string>
#include <string_view>

namespace cudalink {

// In lower case, with one "-" for each run of "-", "_" and "." between words.
std::string normalised_name(std::string_view name);

}  // namespace cudalink
