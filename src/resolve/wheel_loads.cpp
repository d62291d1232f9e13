#include "cudalink/resolve/wheel_loads.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/loader/promise.hpp"
#include "cudalink/python/host.hpp"

namespace cudalink {
namespace {

bool finds_all(const Load& load) { return load.record().steps[load.own_step].found_all; }

// Stricter than in an environment, where any library that no module needs may be spare: a wheel's builder
// wants to hear of those.
bool is_optional_part(const Load& load) {
  const KnownExtension* known = load.extension->row;
  return load.spare && (!load.alone || (known != nullptr &&
                                        any_glob_matches(known->optional_files, base_name(load.input.path))));
}

// A package may open its libraries from Python code, ahead of the files that need them. Those that fail alone
// are tried again so, in an environment that holds nothing else.
void retry_after_preloads(Context& context, const MountedArchive& wheel, Facts& facts) {
  std::optional<PythonHost> host;
  Strings optional_parts;
  for (Load& load : facts.loads) {
    if (finds_all(load) || load.is_program() || !is_inside(load.input.path, wheel.path)) continue;
    if (!host) {
      host.emplace(context, PythonEnvironment{.kind = PythonEnvironment::Kind::venv,
                                              .windows = load.input.binary->type() == FileType::pe,
                                              .prefix = wheel.path,
                                              .launcher = join_path(wheel.path, "python"),
                                              .is_open = false});
    }
    if (!host->packages.source_mentions(host->packages.package_of(load.input.path),
                                        {"CDLL(", "LoadLibrary", "load_library("}))
      continue;
    Load again = host->load(load.input);
    if (again.framework != nullptr) continue;
    if (is_optional_part(again)) optional_parts.push_back(load.input.path);
    // The host ends with this function.
    again.extension = nullptr;
    if (finds_all(again)) load = std::move(again);
  }
  if (optional_parts.empty()) return;
  std::erase_if(facts.loads, [&](const Load& load) { return contains(optional_parts, load.input.path); });
  for (std::string& path : optional_parts) path = base_name(path);
  facts.unchecked.push_back(
      fmt("optional parts of {} unchecked, since this machine lacks their libraries: {}",
          base_name(wheel.shown), join_first(optional_parts, 4)));
}

// auditwheel gives a run path to the module alone, and the libraries that it bundles inherit that.
void drop_dependent_loads(const Mounts& files, std::vector<Load>& loads) {
  std::set<const Binary*> served;
  for (const Load& load : loads) {
    if (files.archive_of(load.input.path) == nullptr) continue;
    const LoadRecord& record = load.record();
    for (const std::size_t index : record.steps[load.own_step].closure) {
      const auto is_missing = [&](std::size_t other) { return record.libraries[other].is_missing(); };
      if (index != load.root() && std::ranges::none_of(record.reachable_from(index), is_missing))
        served.insert(load.library(index).binary);
    }
  }
  std::erase_if(loads, [&](const Load& load) {
    return served.contains(load.input.binary) && !load.input.was_named() && !finds_all(load) &&
           files.archive_of(load.input.path) != nullptr;
  });
}

void note_requirements(const MountedArchive& archive, Facts& facts) {
  std::set<std::string> requirements;
  std::set<std::string> libraries;
  for (const Load& load : facts.loads) {
    if (!is_inside(load.input.path, archive.path)) continue;
    for (const Library& library : load.record().libraries) {
      if (!is_promised(library)) continue;
      requirements.insert(library.file.place.entry);
      libraries.insert(library.name);
    }
  }
  if (requirements.empty()) return;
  facts.unchecked.push_back(
      fmt("requirements of {} unchecked: {}, taken to bring {}; {}", base_name(archive.shown),
          join({requirements.begin(), requirements.end()}, ", "),
          join_first({libraries.begin(), libraries.end()}, 6),
          facts.request.python.empty() ? "check against an environment with --python ENV"
                                       : "not installed in " + facts.request.python));
}

}  // namespace

void add_archive_facts(Context& context, Facts& facts) {
  for (const MountedArchive& archive : context.files->archives()) {
    if (archive.is_wheel() && context.request.python.empty()) retry_after_preloads(context, archive, facts);
  }
  drop_dependent_loads(*context.files, facts.loads);
  for (const MountedArchive& archive : context.files->archives()) note_requirements(archive, facts);
  if (!facts.inputs.unopened_archives.empty()) {
    facts.unchecked.push_back(fmt("archives within archives unchecked: {}; unpack the outer one to scan them",
                                  join_first(facts.inputs.unopened_archives, 3)));
  }
}

void add_promised_runtimes(Facts& facts) {
  for (const Load& load : facts.loads) {
    if (traits_of(facts.rules, load.input.path).alternatives) continue;
    for (const Library& library : load.record().libraries) {
      if (!is_promised(library) || !library_stem(library.name).starts_with("cudart")) continue;
      const bool is_windows = load.input.binary->type() == FileType::pe;
      if (const auto version = library_version(library.name)) {
        facts.kernels.runtimes.push_back({load.shown(*library.needed_by), *version, true,
                                          is_windows ? DriverPlatform::windows : DriverPlatform::posix});
      }
    }
  }
}

}  // namespace cudalink
