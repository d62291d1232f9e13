// Packages that were installed over each other, as far as CUDA depends on them.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/python/conflicts.hpp"
#include "cudalink/python/host.hpp"

namespace cudalink {
namespace {

class ConflictFinder {
 public:
  ConflictFinder(const PythonHost& host, const std::vector<const Extension*>& extensions)
      : host_(host), packages_(host.packages), extensions_(extensions) {}

  std::vector<Conflict> find() {
    for (const auto& [file, claims] : packages_.claims()) {
      for (const Claim& claim : std::span(claims).subspan(1)) {
        if (!matters(*claim.distribution) && !matters(*claims.front().distribution) &&
            !traits_of(host_.context.rules, file).nvidia)
          continue;
        Conflict& conflict = join(claims.front().distribution, claim.distribution);
        add_once(conflict.files, file);
        if (conflict.winner == nullptr) conflict.winner = packages_.owner_of(file);
      }
    }
    for (const Distribution& distribution : packages_.distributions()) {
      if (matters(distribution)) add_other_records(distribution);
    }
    for (Conflict& conflict : conflicts_) choose(conflict);
    return std::move(conflicts_);
  }

 private:
  const Framework* framework_of(const Distribution& distribution) const {
    const auto found = std::ranges::find_if(host_.frameworks(), [&](const Framework& framework) {
      return any_glob_matches(framework.row->distributions, distribution.name) &&
             folder_of(distribution.info) == folder_of(framework.folder());
    });
    return found == host_.frameworks().end() ? nullptr : &*found;
  }

  bool matters(const Distribution& distribution) const {
    return framework_of(distribution) != nullptr || distribution.name.starts_with("nvidia-") ||
           std::ranges::any_of(extensions_, [&](const Extension* extension) {
             return extension->name == distribution.name ||
                    normalised_name(base_name(extension->folder)) == distribution.name;
           });
  }

  Conflict& join(const Distribution* one, const Distribution* other) {
    auto conflict = std::ranges::find_if(conflicts_, [&](const Conflict& each) {
      return std::ranges::contains(each.distributions, one) ||
             std::ranges::contains(each.distributions, other);
    });
    if (conflict == conflicts_.end()) conflict = conflicts_.emplace(conflict);
    for (const Distribution* each : {one, other}) {
      if (!std::ranges::contains(conflict->distributions, each)) conflict->distributions.push_back(each);
    }
    return *conflict;
  }

  // A second version in the same folder, or conda's record of a package that another installer has replaced.
  void add_other_records(const Distribution& distribution) {
    for (const Distribution& other : packages_.distributions()) {
      if (other.name == distribution.name && other.version != distribution.version &&
          folder_of(other.info) == folder_of(distribution.info))
        join(&distribution, &other);
    }
    const Framework* framework = framework_of(distribution);
    const Strings names = framework != nullptr ? framework->row->conda : Strings{distribution.name};
    const CondaPackage* conda = packages_.find_conda(names);
    if (conda != nullptr && is_inside(distribution.info, host_.environment.prefix) &&
        packages_.conda_record_of(distribution, names) == nullptr)
      join(&distribution, &distribution).conda = conda;
  }

  // The one that a framework asks for, or the one with CUDA.
  void choose(Conflict& conflict) const {
    for (const Distribution* distribution : conflict.distributions) {
      if (conflict.framework == nullptr) conflict.framework = framework_of(*distribution);
      const auto asks_for_it = [&](const Requirement& requirement) {
        return requirement.name == distribution->name && requirement.admits(distribution->version);
      };
      for (const Framework& framework : host_.frameworks()) {
        if (conflict.wanted == nullptr && std::ranges::any_of(framework.requirements, asks_for_it))
          conflict.wanted = distribution;
      }
    }
    if (conflict.framework == nullptr) return;
    conflict.wanted = nullptr;
    for (const std::string& pattern : conflict.framework->row->distributions) {
      const bool is_first = conflict.wanted == nullptr;
      for (const Distribution* each : conflict.distributions) {
        if (is_first && glob_matches(pattern, each->name) &&
            (conflict.wanted == nullptr || each == conflict.framework->distribution))
          conflict.wanted = each;
      }
    }
  }

  const PythonHost& host_;
  const Packages& packages_;
  const std::vector<const Extension*>& extensions_;
  std::vector<Conflict> conflicts_;
};

}  // namespace

std::vector<Conflict> find_conflicts(const PythonHost& host,
                                     const std::vector<const Extension*>& extensions) {
  return ConflictFinder(host, extensions).find();
}

}  // namespace cudalink
