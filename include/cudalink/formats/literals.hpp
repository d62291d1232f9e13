// Searches the string literals of a binary.
#pragma once

#include <functional>
#include <string_view>

#include "cudalink/base/source.hpp"
#include "cudalink/base/text.hpp"
#include "cudalink/formats/image.hpp"

namespace cudalink {

// Visits each literal that holds one of the needles, cut to some hundred characters around it. It keeps no
// state, so any thread may call it. Throws if the file cannot be read.
void for_each_literal(const Source& source, const std::vector<Region>& regions, const Strings& needles,
                      const std::function<void(std::string_view literal)>& visit);

}  // namespace cudalink
