#include "cudalink/formats/store.hpp"
#include "cudalink/kernels/device_code.hpp"
#include "cudalink/os/files.hpp"
#include "fuzz_target.hpp"

void cudalink::fuzz(std::string_view bytes) {
  static const auto files = host_file_system();
  const std::string path = as_file(bytes);
  const Binary binary(*files, path, 0);
  if (binary.type() != FileType::elf || binary.problem()) return;
  const SymbolTable& symbols = binary.contents().symbols();
  for (const Import& import : symbols.imports()) symbols.satisfies(import);
  symbols.for_each_export([&](std::string_view name) { symbols.defines(name); });
  binary.contents().constructor_references();
  binary.contents().find_string("libcuda");
  DeviceCode(binary, DeviceCode::Search::whole_file, {}).has_kernels();
}
