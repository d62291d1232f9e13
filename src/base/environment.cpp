// Looks up the variables of a simulated process. Those of the real one are read in src/os.

#include "cudalink/base/environment.hpp"

namespace cudalink {

std::optional<std::string> Environment::find(const std::string& name) const {
  const auto found = variables_.find(name);
  if (found == variables_.end()) return std::nullopt;
  return found->second;
}

}  // namespace cudalink
