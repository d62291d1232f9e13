// The libraries of NVIDIA's that a package opens by name, where none of its files links CUDA.
#pragma once

#include "cudalink/python/host.hpp"
#include "cudalink/resolve/gpu_packages.hpp"

namespace cudalink {

struct NamedLibrary {
  std::string opener;
  Strings names;  // of which any will do
  AbsentLibrary::Need need = AbsentLibrary::Need::perhaps;
};

// In its binaries that call dlopen, and in its Python files that use ctypes or the like.
std::vector<NamedLibrary> libraries_named_by(const PythonHost& host, const Distribution& distribution,
                                             const TextSigns& signs);

// The names under which the package opens the library of one of NVIDIA's wheels that it requires. Empty if
// nothing shows that it does.
Strings names_opened_from_wheel(const PythonHost& host, const GpuPackage& package, const Requirement& wheel);

// Fills in those of them that would not be found, or only after a framework's import.
void resolve_named_libraries(PythonHost& host, const std::vector<NamedLibrary>& libraries,
                             GpuPackage& package);

}  // namespace cudalink
