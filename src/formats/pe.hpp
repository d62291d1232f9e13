#pragma once

// The reader of Windows programs and DLLs.

#include <memory>

#include "cudalink/base/source.hpp"
#include "cudalink/formats/image.hpp"

namespace cudalink {

// Both throw if the file is damaged.
Image read_pe_image(const Source& source);
std::unique_ptr<SymbolTable> read_pe_symbols(const Source& source);

}  // namespace cudalink
