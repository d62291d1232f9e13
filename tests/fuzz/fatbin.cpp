#include "cudalink/formats/fatbin_reader.hpp"

#include "fuzz_target.hpp"

void cudalink::fuzz(std::string_view bytes) {
  const SourcePointer source = memory_source(std::string(bytes));
  const Region whole{"the input", 0, source->size()};
  search_fatbins(*source, whole);
  for (const Fatbin& fatbin : read_fatbins(*source, whole)) {
    for (const DeviceImage& image : fatbin.images) read_contents(*source, image);
  }
}
