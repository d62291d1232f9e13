#pragma once

// The architectures that --require-archs demands of a build.

#include <set>

#include "cudalink/formats/fatbin.hpp"
#include "cudalink/tables/rules.hpp"

namespace cudalink {

// The images that every kernel must have.
struct ArchList {
  std::set<Arch> sass;
  std::set<Arch> ptx;
  // "80" means PTX too in CMake and SASS alone elsewhere, so its PTX is neither required nor surplus.
  std::set<Arch> optional_ptx;

  bool empty() const { return sass.empty() && ptx.empty(); }
};

// Reads --require-archs, spelt as for TORCH_CUDA_ARCH_LIST, CMAKE_CUDA_ARCHITECTURES or nvcc. Throws.
ArchList parse_arch_list(std::string_view list, const Rules& rules);

}  // namespace cudalink
