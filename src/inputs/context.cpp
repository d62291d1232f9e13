// Sets up the machine that is judged: this one, or the one whose files --root names.

#include "cudalink/inputs/context.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {
namespace {

Environment simulated_environment(const Request& request) {
  // This shell's paths mean nothing inside another root.
  Environment environment = request.root.empty() ? Environment::of_this_process() : Environment();
  for (const std::string& setting : request.variables) {
    const auto equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw Error::of_option("--env", fmt(" {}: expected VAR=VALUE", setting));
    environment.set(setting.substr(0, equals), setting.substr(equals + 1));
  }
  return environment;
}

}  // namespace

Context::Context(const Request& request)
    : request(request),
      rules(request.rule_folders),
      toolkits(rules),
      files(std::make_unique<Mounts>(
          request.root.empty() ? host_file_system() : rooted_file_system(request.root), rules,
          request.progress)),
      environment(simulated_environment(request)),
      store(*files) {}

Locations Context::locations() const {
  Locations locations{.root = files->root(), .working_folder = absolute_path(".")};
  for (const MountedArchive& archive : files->archives())
    locations.archives.push_back({archive.path, archive.shown, archive.is_wheel()});
  return locations;
}

const Strings& Context::libraries_in(const std::string& folder, const std::string& stem) {
  const auto [listing, is_new] = libraries_by_folder_.try_emplace(folder);
  if (is_new) {
    Strings names = files->names_in(folder);
    std::ranges::stable_sort(names, {}, &std::string::size);
    for (const std::string& name : names) {
      if (name.contains('.')) listing->second[library_stem(name)].push_back(join_path(folder, name));
    }
  }
  static const Strings none;
  const auto found = listing->second.find(stem);
  return found == listing->second.end() ? none : found->second;
}

}  // namespace cudalink
