#pragma once

// What `doctor` finds out about a Python environment.

#include "cudalink/analysis/analysis.hpp"
#include "cudalink/python/host.hpp"

namespace cudalink {

// Packages that were installed over each other.
struct Conflict {
  std::vector<const Distribution*> distributions;
  const CondaPackage* conda = nullptr;   // set if conda has a record of it too
  Strings files;                         // native files that several of them list
  const Distribution* winner = nullptr;  // whose files are on disk, if that can be told
  const Distribution* wanted = nullptr;  // the one to keep, if that can be told
  const Framework* framework = nullptr;  // set if they are copies of one
};

// An extension that should hold kernels, and holds none.
struct CpuExtension {
  const Extension* extension = nullptr;
  Strings files;
  std::string message;  // an error text in them that only a build without CUDA has
};

struct PythonFacts {
  const PythonHost* host = nullptr;
  std::vector<const Framework*> frameworks;
  std::vector<const Extension*> extensions;
  // By package, a module that is tagged for another Python and has no twin for this one.
  std::map<std::string, std::string> for_other_python;
  // Libraries that the loader misses and that a RECORD lists.
  std::map<std::string, const Distribution*> lost_files;
  std::vector<Conflict> conflicts;
  std::vector<CpuExtension> cpu_extensions;
};

// Inspects context.request.python, or the active environment if that is empty. Throws if it is none.
std::unique_ptr<Facts> gather_environment_facts(Context& context);
// Whether a path, as a user typed it, is an environment's prefix or interpreter.
bool names_environment(const Context& context, const std::string& typed);

}  // namespace cudalink
