#include "cudalink/resolve/old_libraries.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/python/hosts.hpp"
#include "cudalink/python/versions.hpp"

namespace cudalink {
namespace {

// A patch release adds nothing that a user could need.
Version series_of(const Version& release) { return {release.major_part(), release.minor_part()}; }

class ReleaseJudge {
 public:
  ReleaseJudge(Context& context, const PythonHost& host, Unexamined& unexamined)
      : context_(context), host_(host), packages_(host.packages), unexamined_(unexamined) {}

  void judge(const Load& load, std::vector<OldLibrary>& found) {
    for (const std::size_t index : load.loaded()) {
      const Library& library = load.library(index);
      const Product* product = product_of(context_.rules, library.name);
      if (product == nullptr) continue;
      OldLibrary old{.load = &load, .index = index, .product = product, .installation = &host_};
      for (const Distribution* user : users_in(load)) {
        if (judged_.emplace(user, library.binary).second) raise_need(*user, old);
      }
      if (old.user != nullptr && is_too_old(old)) found.push_back(std::move(old));
    }
  }

 private:
  // JAX states what it needs in its plug-in's metadata.
  std::vector<const Distribution*> users_in(const Load& load) const {
    const Distribution* own =
        load.extension != nullptr ? load.extension->distribution : load.framework->distribution;
    std::vector<const Distribution*> users;
    if (own != nullptr && !host_.is_nvidias(*own)) users.push_back(own);
    if (load.extension != nullptr) return users;
    for (const Distribution& other : packages_.distributions()) {
      if (any_glob_matches(load.framework->row->companions, other.name)) users.push_back(&other);
    }
    return users;
  }

  // Those under an extra count too: whoever leaves the extra out must still bring such a library.
  std::vector<Requirement> requirements_on(const Distribution& user, const Product& product) const {
    std::vector<Requirement> found;
    for (const Requirement& requirement : packages_.declared_requirements(user)) {
      if (any_glob_matches(product.distributions, requirement.name)) found.push_back(requirement);
      // cuda-toolkit[cublas]==13.0.2 pins each part, unless it is asked for loosely.
      const Distribution* bundle = requirement.extras.empty() ? nullptr : packages_.named(requirement.name);
      const auto lowest = lowest_admitted(requirement.specifiers);
      if (bundle == nullptr || bundle == &user || !lowest ||
          series_of(*lowest) != series_of(release_in(bundle->version).value_or(Version())))
        continue;
      for (const Requirement& part : packages_.declared_requirements(*bundle)) {
        if (any_glob_matches(product.distributions, part.name)) found.push_back(part);
      }
    }
    return found;
  }

  std::vector<Requirement> conda_requirements_on(const CondaPackage& user, const Product& product) {
    const auto [known, is_new] = conda_requirements_.try_emplace(&user);
    if (is_new) known->second = packages_.read(user).requirements;
    std::vector<Requirement> found = known->second;
    std::erase_if(found, [&](const Requirement& each) { return !contains(product.conda, each.name); });
    return found;
  }

  // The weakest of the user's requirements on this major version, since some are for other systems.
  void raise_need(const Distribution& user, OldLibrary& old) {
    const Framework* framework = old.load->extension == nullptr ? old.load->framework : nullptr;
    const CondaPackage* conda =
        framework != nullptr ? framework->conda : packages_.conda_record_of(user, {user.name});
    const int major = library_version(old.library().binary->image().soname)
                          .or_else([&] { return library_version(old.library().name); })
                          .value_or(Version())
                          .major_part();
    std::optional<std::pair<Version, Requirement>> weakest;
    for (const Requirement& requirement : conda != nullptr ? conda_requirements_on(*conda, *old.product)
                                                           : requirements_on(user, *old.product)) {
      const Version lowest = lowest_admitted(requirement.specifiers).value_or(Version(major, 0));
      if (lowest.major_part() == major && (!weakest || lowest < weakest->first))
        weakest = {lowest, requirement};
    }
    if (!weakest || weakest->first.minor_part() == 0 || (old.user != nullptr && weakest->first <= old.needed))
      return;
    old.user = &user;
    old.needed = series_of(weakest->first);
    old.requirement = weakest->second;
    old.is_condas = conda != nullptr;
  }

  // A wheel names its files for the major version alone, and any other install for the whole release.
  std::optional<Version> release_of(const std::string& path, const Product& product) const {
    const Distribution* owner = packages_.owner_of(path);
    if (owner != nullptr && any_glob_matches(product.distributions, owner->name))
      return release_in(owner->version);
    const auto named = library_version(context_.files->real_path(path));
    return named && named->part_count() > 1 ? named : std::nullopt;
  }

  bool is_too_old(OldLibrary& old) {
    const std::string& path = old.library().path();
    // Two wheels that own one file are a finding of their own.
    if (const auto claims = packages_.claims().find(path);
        claims != packages_.claims().end() && claims->second.size() > 1)
      return false;
    const auto release = release_of(path, *old.product);
    if (!release) {
      const Skipped unknown{
          Skipped::Check::libraries, Skipped::Reason::release_unknown, old.product->name, {path}};
      if (!std::ranges::contains(unexamined_.skipped, unknown)) unexamined_.skipped.push_back(unknown);
    }
    if (!release || release->major_part() != old.needed.major_part() || series_of(*release) >= old.needed)
      return false;
    old.release = *release;
    if (const Distribution* owner = packages_.owner_of(path);
        owner != nullptr && any_glob_matches(old.product->distributions, owner->name))
      old.wheel = owner;
    const auto is_new_enough = [&](const Copy& copy) {
      return base_name(copy.file.path) == base_name(old.library().name) &&
             release_of(copy.file.path, *old.product) >= old.needed;
    };
    const std::vector<Copy> losers =
        losing_copies(context_, *old.load, old.index, old.library().needed_by.value_or(0));
    if (const auto better = std::ranges::find_if(losers, is_new_enough); better != losers.end())
      old.shadow = describe_shadow(context_, *old.load, old.index, better->file);
    return true;
  }

  Context& context_;
  const PythonHost& host_;
  const Packages& packages_;
  Unexamined& unexamined_;
  std::set<std::pair<const Distribution*, const Binary*>> judged_;
  std::map<const CondaPackage*, std::vector<Requirement>> conda_requirements_;
};

}  // namespace

std::vector<OldLibrary> find_old_libraries(Context& context, const PythonHosts& hosts, const Loads& loads,
                                           Unexamined& unexamined) {
  std::vector<OldLibrary> found;
  for (const PythonHost& host : hosts.all()) {
    ReleaseJudge judge(context, host, unexamined);
    for (const Load& load : loads) {
      const bool is_of_host = load.extension != nullptr
                                  ? load.extension->host == &host
                                  : load.framework != nullptr && load.framework->installation == &host;
      if (is_of_host) judge.judge(load, found);
    }
  }
  return found;
}

}  // namespace cudalink
