// The requirements of GPU packages that bear on GPU code, and that the environment does not meet.
#pragma once

#include "cudalink/resolve/gpu_packages.hpp"

namespace cudalink {

struct UnmetRequirement {
  enum class Kind {
    absent,
    other_major,
    other_version,
    compatible,  // one of NVIDIA's libraries, in a later release or another patch of the same major version
    numpy_abi    // compiled against NumPy 1, under NumPy 2
  };

  Kind kind = Kind::absent;
  const GpuPackage* user = nullptr;
  Requirement requirement;
  const Distribution* installed = nullptr;
  // The package that states it, where the user requires that one only for what it requires in turn.
  const Distribution* through = nullptr;
  // Only an extra states it, and no record says which of those are in use.
  bool is_of_extra = false;
  // The user's import cannot succeed without it.
  bool stops_import = false;
  // The library that it would bring, where the user opens that by name and finds no other copy.
  std::string lacking_library;
  // Of numpy_abi: the module that shows it. Empty if a table does.
  std::string module;
};

std::vector<UnmetRequirement> find_unmet_requirements(PythonHost& host, const GpuPackages& packages,
                                                      const Loads& loads);

// Whether the library is one that the distribution would bring, as its name or the table of requirements
// shows.
bool is_library_of(const Rules& rules, const std::string& distribution, const std::string& library);

}  // namespace cudalink
