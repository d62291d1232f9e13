#pragma once

// The steps that PythonHost is made of.

#include "cudalink/python/host.hpp"

namespace cudalink {

// Fills in what the framework's records and file names tell.
void read_framework(const PythonHost& host, Framework& framework);
// Opens what the import does, in `framework.imports`, and fills in what the loaded files tell.
void import_framework(const PythonHost& host, Framework& framework);
// All that PyTorch's __init__.py opens, up to its module.
void import_like_torch(const PythonHost& host, Framework& framework);
// The names under which the framework may open one of NVIDIA's libraries.
Strings cuda_library_names(const Rules& rules, const Framework& framework, const std::string& stem);
// The folders that match a path with wildcards.
Strings folders_matching(const FileSystem& files, const std::string& top, const std::string& pattern);
// The CUDA runtime among the file's own dependencies.
const Dependency* runtime_needed_by(const Binary& binary);

// Fills in the name, version and requirements of an extension that lies in a wheel.
void describe_from_wheel(const PythonHost& host, Extension& extension);

MarkerValues marker_values(Context& context, const PythonEnvironment& environment);

}  // namespace cudalink
