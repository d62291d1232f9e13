#pragma once

// The reader of macOS programs and libraries.

#include <memory>

#include "cudalink/base/source.hpp"
#include "cudalink/formats/image.hpp"

namespace cudalink {

// Where the load commands say that dyld's own tables are.
struct DyldTables {
  Region binds;
  Region lazy_binds;
  Region chained_fixups;
  std::optional<Region> exports;  // a file older than Mac OS X 10.6 has none
  Strings libraries;              // by ordinal, from 1
  // Each symbol is bound to one library. Otherwise any may define it, those of the system among them.
  bool two_level = true;
};

// All throw if the file is damaged. The last two take one slice.
Image read_macho_image(const SourcePointer& source);
DyldTables find_dyld_tables(const Source& slice);
std::unique_ptr<SymbolTable> read_macho_symbols(const Source& slice);

}  // namespace cudalink
