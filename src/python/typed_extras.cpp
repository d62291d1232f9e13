// No installer records the extras that the user typed. But NVIDIA's wheels that nothing else asks for, and
// that make up one extra of a package, show that it was.

#include <algorithm>
#include <set>

#include "cudalink/python/packages.hpp"
#include "cudalink/python/source_text.hpp"

namespace cudalink {
namespace {

// The wheels of CUDA that one extra brings.
struct ExtraWheels {
  std::pair<const Distribution*, std::string> extra;
  std::set<std::string> installed;
  std::set<std::string> absent;
  std::set<std::pair<std::string, Strings>> followed;
  bool versions_fit = true;
};

void add_wheels(const Packages& packages, const Distribution& user, const Strings& extras,
                ExtraWheels& wheels) {
  for (const Requirement& requirement : packages.requirements_with(user, extras)) {
    if (!is_cuda_wheel(requirement.name) || requirement.name == user.name) continue;
    const Distribution* other = packages.named(requirement.name);
    if (other == nullptr) {
      wheels.absent.insert(requirement.name);
    } else if (!requirement.admits(other->version)) {
      wheels.versions_fit = false;
    } else if (wheels.followed.emplace(other->name, requirement.extras).second) {
      wheels.installed.insert(other->name);
      add_wheels(packages, *other, requirement.extras, wheels);
    }
  }
}

// Those that are whole first, so that an extra with one wheel more is not taken for the one in use.
std::vector<ExtraWheels> nearly_whole_extras(const Packages& packages, const FileSystem& files) {
  std::vector<ExtraWheels> found;
  for (const Distribution& user : packages.distributions()) {
    // That one has an extra for each wheel, and so fits any set of them.
    if (user.name == "cuda-toolkit") continue;
    if (std::ranges::none_of(packages.declared_requirements(user), is_cuda_wheel, &Requirement::name))
      continue;
    for (const std::string& extra : metadata_fields(files, user.info, "provides-extra")) {
      ExtraWheels wheels{{&user, extra}};
      add_wheels(packages, user, {extra}, wheels);
      if (wheels.versions_fit && wheels.absent.size() <= 1) found.push_back(std::move(wheels));
    }
  }
  std::ranges::stable_sort(found, {}, [](const ExtraWheels& wheels) {
    return std::pair(wheels.absent.size(), -std::ssize(wheels.installed));
  });
  return found;
}

}  // namespace

std::vector<Packages::Extra> Packages::extras_that_explain(std::set<std::string> unasked) const {
  // One wheel alone is as likely to have been installed for itself.
  constexpr std::ptrdiff_t fewest_wheels = 2;
  std::vector<Extra> typed;
  if (std::ssize(unasked) < fewest_wheels) return typed;
  for (const ExtraWheels& wheels : nearly_whole_extras(*this, files_)) {
    const auto is_its_wheel = [&](const std::string& name) { return wheels.installed.contains(name); };
    if (std::ranges::count_if(unasked, is_its_wheel) < fewest_wheels) continue;
    typed.push_back(wheels.extra);
    std::erase_if(unasked, is_its_wheel);
  }
  return typed;
}

}  // namespace cudalink
