#pragma once

// The steps that PythonHost and gather_environment_facts are made of.

#include "cudalink/python/inventory.hpp"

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
bool has_fatbins(const Binary& binary);

// Opens the libraries that the Python code of the file's package would have opened before it.
void preload_for(const PythonHost& host, Imports& imports, const std::string& path, bool any_will_do);

std::vector<Conflict> find_conflicts(const PythonFacts& python);
std::vector<OverviewLine> describe_environment(const Facts& facts);

}  // namespace cudalink
