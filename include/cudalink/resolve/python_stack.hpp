#pragma once

// What `doctor` finds out about a Python environment, beyond what any scan does.

#include "cudalink/python/conflicts.hpp"
#include "cudalink/resolve/broken_files.hpp"
#include "cudalink/resolve/missing_libraries.hpp"
#include "cudalink/resolve/unmet_requirements.hpp"

namespace cudalink {

class PythonHosts;

// The files of an environment that CUDA depends on, as its interpreter would load them.
struct EnvironmentLoads {
  Loads loads;
  std::vector<const Extension*> extensions;
  std::future<TextSigns> text_signs;
  Strings of_other_pythons;
  // By package, a module that is tagged for another Python and has no twin for this one.
  std::map<std::string, std::string> for_other_python;
};

EnvironmentLoads load_environment(PythonHost& host, Unexamined& unexamined);

// An extension that should hold kernels, and holds none.
struct CpuExtension {
  const Extension* extension = nullptr;
  Strings files;
  std::string message;  // an error text in them that only a build without CUDA has
};

// `loads` have their roles, and include those that are set aside.
std::vector<CpuExtension> find_cpu_extensions(const std::vector<const Extension*>& extensions,
                                              const Loads& loads);

// One of NVIDIA's libraries that the environment's packages load.
struct CudaLibraryInUse {
  std::string place;  // the folder of NVIDIA's wheels, or else its own
  std::string name;
  std::string version;  // empty if neither a wheel nor the file's name tells it
};

std::vector<CudaLibraryInUse> find_cuda_libraries(const PythonHost& host, const Loads& loads);

// The missing libraries that a RECORD lists, with the distribution that should have them.
std::map<std::string, const Distribution*> find_lost_files(const PythonHost& host,
                                                           const std::vector<MissingLibrary>& missing);

// By file, as findings spell it, the name of the installed package that owns it.
std::map<std::string, std::string> find_owners(const PythonHosts& hosts, const Loads& loads);

// All that any package requires, if one has CUDA code of its own.
Strings find_required_beside_gpu_code(const PythonHost& host, const GpuPackages& packages);

struct PythonStack {
  const Installation* installation = nullptr;
  std::vector<const Framework*> frameworks;
  std::vector<const Extension*> extensions;
  std::map<std::string, std::string> for_other_python;
  std::vector<CpuExtension> cpu_extensions;
  std::vector<Conflict> conflicts;
  std::vector<CudaLibraryInUse> cuda_libraries;
  std::map<std::string, const Distribution*> lost_files;
  GpuPackages packages;
  Strings required_beside_gpu_code;
  std::vector<BrokenFile> broken_files;
  std::vector<UnmetRequirement> unmet_requirements;
};

}  // namespace cudalink
