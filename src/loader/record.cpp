// Questions about a finished load: whether a step succeeded, and which library led to which.

#include "cudalink/loader/record.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"

namespace cudalink {

std::string SearchPlace::describe() const {
  if (rule == found_by::default_folder) return "a default folder";
  if (rule == found_by::program_folder) return "the program's folder";
  if (rule == found_by::module_folder) return "the module's folder";
  if (rule == found_by::system_folder) return "a system folder";
  if (rule == found_by::working_directory) return "the working directory";
  if (rule == found_by::package_folder) return "a folder that its package may add";
  return owner.empty() ? std::string(rule) : fmt("{} of {}", rule, base_name(owner));
}

bool LoadStep::succeeded() const {
  return found_all && missing_versions.empty() &&
         std::ranges::none_of(missing_symbols, &MissingSymbol::at_load);
}

std::vector<std::size_t> LoadRecord::chain_to(std::size_t library) const {
  std::vector<std::size_t> chain;
  for (std::optional link = library; link; link = libraries[*link].needed_by) chain.push_back(*link);
  std::ranges::reverse(chain);
  return chain;
}

std::vector<std::size_t> LoadRecord::reachable_from(std::size_t library) const {
  std::vector<std::size_t> reached{library};
  std::vector<bool> seen(libraries.size());
  seen[library] = true;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const std::size_t needed : libraries[reached[i]].needs) {
      if (!seen[needed]) reached.push_back(needed);
      seen[needed] = true;
    }
  }
  return reached;
}

}  // namespace cudalink
