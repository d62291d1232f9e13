#pragma once

// Files that are not linked yet. Of these only the sections that hold fatbins matter.

#include "cudalink/formats/image.hpp"
#include "cudalink/formats/static_archive.hpp"

namespace cudalink {

// COFF has no magic number, so ask this only of what should be an object file.
bool is_coff_object(std::string_view head);
Image read_coff_object(const Source& source);

// One image with the sections of all members, since a program may take kernels from any of them. Its kind is
// `other` if there are members but none is an object file, as in a Debian package.
Image read_archive_image(const StaticArchive& archive);

}  // namespace cudalink
