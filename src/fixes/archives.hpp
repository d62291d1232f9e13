#pragma once

#include "cudalink/fixes/fix.hpp"
#include "cudalink/inputs/locations.hpp"

namespace cudalink {

// No command can reach a member of an archive. Turns a fix that tries into advice for the unpacked files.
void adapt_to_archives(const Locations& locations, Fix& fix);

}  // namespace cudalink
