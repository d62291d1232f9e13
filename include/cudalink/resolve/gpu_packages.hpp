// Every installed package that holds or calls CUDA code, by whatever it carries that shows so.
#pragma once

#include <future>
#include <set>

#include "cudalink/resolve/load.hpp"

namespace cudalink {

class PythonHost;

// A library that a package opens by name, and that neither the loader nor the package would find.
struct AbsentLibrary {
  enum class Need {
    at_import,  // a statement that every import runs opens it
    likely,     // it is cuBLAS or the like, under the name of one version
    perhaps
  };

  std::string name;
  std::string opener;
  Need need = Need::perhaps;
};

struct GpuPackage {
  // How it comes to CUDA. The comments say what `sign` holds.
  enum class Reach {
    framework,       // it is a row of python_frameworks, or a companion of one
    native_code,     // its files hold kernels, or link CUDA or a framework. The sign is as for device_source
    other_python,    // a module that does so, and is tagged for another Python
    nvidia_library,  // it holds nothing but NVIDIA's libraries
    opens_by_name,   // a library's name
    device_source,   // a .cu, .ptx or .cubin file
    declared,        // the requirement that shows it, or nothing if its own name does
    cpu_build,       // the message that only a build without CUDA has, or nothing if its name tells
    broken_files     // what it holds cannot be seen
  };

  std::string name;
  std::string version;
  Reach reach = Reach::declared;
  const Distribution* distribution = nullptr;
  const Framework* framework = nullptr;
  const Extension* extension = nullptr;
  std::string sign;
  bool is_compiled = false;  // it has native files of any kind
  // The other GPU packages that it requires, by name.
  Strings required;
  std::vector<AbsentLibrary> absent;
  // It finds NVIDIA's libraries only if this is imported first, which it does not see to itself.
  const Framework* counts_on_import = nullptr;

  std::string label() const { return version.empty() ? name : name + " " + version; }
};

using GpuPackages = std::vector<GpuPackage>;

const GpuPackage* package_named(const GpuPackages& packages, std::string_view name);

// Whether the name alone shows a GPU package, as those of cupy-cuda12x, faiss-gpu and nvidia-nccl-cu12 do.
bool is_named_for_gpu(std::string_view distribution);

// What the strings of a package's files show, where their headers show nothing.
struct TextSigns {
  std::map<std::string, Strings> literals;  // by file, those that name a library or say that CUDA is left out
  std::map<std::string, std::string> python_sources;  // by file, of those that may open a library
  std::set<std::string> driver_callers;               // the Python files that launch kernels
};

// Reads those beside the caller's other work, since that takes as long as all the loading.
std::future<TextSigns> search_other_packages(const PythonHost& host, const Strings& extension_files);

// `of_other_pythons` are the modules that use CUDA, and that this Python passes over.
GpuPackages find_gpu_packages(PythonHost& host, const std::vector<const Extension*>& extensions,
                              const Loads& loads, const Strings& of_other_pythons, const TextSigns& signs);

}  // namespace cudalink
