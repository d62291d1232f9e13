#include "cudalink/base/environment.hpp"

#include <unistd.h>

namespace cudalink {

Environment Environment::of_this_process() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string assignment = *entry;
    const auto equals = assignment.find('=');
    if (equals != std::string::npos)
      environment.set(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return environment;
}

std::optional<std::string> Environment::find(const std::string& name) const {
  const auto found = variables_.find(name);
  if (found == variables_.end()) return std::nullopt;
  return found->second;
}

}  // namespace cudalink
