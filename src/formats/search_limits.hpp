#pragma once

// Bounds the work that one file can cause the simulated loaders.

#include "cudalink/formats/image.hpp"

namespace cudalink {

// Throws if the search for the image's dependencies would be too long: each is tried in each folder.
void check_search_limits(const Image& image);

}  // namespace cudalink
