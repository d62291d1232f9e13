// The names of NVIDIA's libraries that a file may pass to dlopen or ctypes.
#pragma once

#include <map>

#include "cudalink/formats/binary.hpp"
#include "cudalink/tables/rules.hpp"

namespace cudalink {

// One of these is in each literal that names one.
const Strings& library_name_needles();

// By stem, the names in these literals: the newest version first, and the one without a version last.
using LibraryNames = std::map<std::string, Strings>;
LibraryNames nvidia_libraries_named(const Rules& rules, const Strings& literals);
// The same for an ELF file that calls dlopen, and none for any other.
LibraryNames nvidia_libraries_named(const Rules& rules, const Binary& binary);

// Whether one of its own dependencies is one of NVIDIA's libraries.
bool links_nvidia_library(const Rules& rules, const Binary& binary);

}  // namespace cudalink
