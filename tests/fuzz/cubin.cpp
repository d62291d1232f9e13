#include "formats/cubin.hpp"

#include "fuzz_target.hpp"

void cudalink::fuzz(std::string_view bytes) {
  read_ptx(bytes);
  if (const auto cubin = read_cubin(bytes)) {
    for (const std::string& kernel : cubin->contents.kernels) printable(demangle(kernel));
  }
}
