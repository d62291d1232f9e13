#pragma once

#include "cudalink/python/framework.hpp"

namespace cudalink {

class PythonHost;

// Packages that were installed over each other.
struct Conflict {
  std::vector<const Distribution*> distributions;
  const CondaPackage* conda = nullptr;   // set if conda has a record of it too
  Strings files;                         // native files that several of them list
  const Distribution* winner = nullptr;  // whose files are on disk, if that can be told
  const Distribution* wanted = nullptr;  // the one to keep, if that can be told
  const Framework* framework = nullptr;  // set if they are copies of one
};

// Only those that CUDA depends on.
std::vector<Conflict> find_conflicts(const PythonHost& host, const std::vector<const Extension*>& extensions);

}  // namespace cudalink
