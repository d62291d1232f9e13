// Picks the build of a framework, or of its extension, that fits the target.

#include <algorithm>

#include "installer.hpp"

namespace cudalink {
namespace {

using Mode = Installer::Mode;

DriverPlatform platform_of(const Framework& framework) {
  return framework.host->format == FileType::pe ? DriverPlatform::windows : DriverPlatform::posix;
}

// The first CUDA release whose code runs on the GPU: that of its family's first member.
Version first_cuda_for(const Toolkits& toolkits, const Gpu& gpu) {
  const Architecture* family = toolkits.architecture(gpu.sm / 10 * 10);
  if (family == nullptr) family = toolkits.architecture(gpu.sm);
  return family == nullptr ? Version() : family->first_cuda;
}

bool fits_target(const Facts& facts, const Framework& framework, const FrameworkBuild& build) {
  if (build.linux_only && framework.host->format != FileType::elf) return false;
  if (!build.cuda) return true;
  const Toolkits& toolkits = facts.context.toolkits;
  const auto runs_on = [&](const std::optional<Driver>& driver) {
    return !driver || toolkits.runs(*driver, *build.cuda, platform_of(framework));
  };
  return runs_on(facts.target.driver) && std::ranges::all_of(facts.target.gpus, [&](const Gpu& gpu) {
           const Architecture* known = toolkits.architecture(gpu.sm);
           const Version first = first_cuda_for(toolkits, gpu);
           const bool is_new_enough = build.cuda->part_count() == 1
                                          ? build.cuda->major_part() >= first.major_part()
                                          : *build.cuda >= first;
           return runs_on(gpu.driver) && is_new_enough &&
                  (!build.oldest_gpu || gpu.sm >= sm_of(*build.oldest_gpu)) &&
                  (known == nullptr || !known->last_cuda || *build.cuda <= *known->last_cuda);
         });
}

bool has_release(const FrameworkBuild& build, const std::optional<Version>& release) {
  if (!release) return !build.first_release;
  const Version series(release->major_part(), release->minor_part());
  return series >= build.first_release && (!build.last_release || series <= *build.last_release);
}

// The first that has the installed release, or else the one that goes on for longest.
const FrameworkBuild* choose_build(const Facts& facts, const Framework& framework,
                                   const std::optional<Version>& kept, const std::optional<Version>& oldest) {
  const auto rank = [&](const FrameworkBuild& build) {
    const bool same_major =
        build.cuda && framework.cuda && build.cuda->major_part() == framework.cuda->major_part();
    return has_release(build, kept)
               ? std::tuple(true, same_major, Version())
               : std::tuple(false, !build.last_release, build.last_release.value_or(Version()));
  };
  const FrameworkBuild* best = nullptr;
  for (const FrameworkBuild& build : facts.rules.all<FrameworkBuild>()) {
    if (build.framework == framework.row->name && (!build.last_release || build.last_release >= oldest) &&
        fits_target(facts, framework, build) && (best == nullptr || rank(build) > rank(*best)))
      best = &build;
  }
  return best;
}

Strings released_with(const Facts& facts, const Framework& framework) {
  Strings names;
  for (const Extension* extension :
       facts.python ? facts.python->extensions : std::vector<const Extension*>()) {
    if (extension->framework == &framework && extension->row != nullptr &&
        extension->row->released_with_framework)
      add_once(names, extension->row->packages.front());
  }
  return names;
}

// PyPI has one build of each release. For Windows and, until lately, for Arm it is the CPU-only one.
bool is_on_pypi(const Framework& framework, const FrameworkBuild& build) {
  const auto& process = framework.imports.process;
  const bool is_x86 = !process || process->record().libraries.front().binary->image().machine == "x86-64";
  return build.on_pypi && framework.host->format == FileType::elf && (is_x86 || build.cuda >= Version(13, 0));
}

// `before` is a command that has to succeed first.
std::vector<Fix> fixes_from_index(const Installer& installer, const std::string& description,
                                  const std::string& before, const std::string& index, Strings requirements,
                                  Mode mode) {
  if (index.empty()) return {{description, before + installer.install(requirements, mode)}};
  std::vector<Fix> fixes;
  if (!installer.is_uv()) {
    fixes.push_back(
        {fmt("{}: run `{}` with the --index-url that the framework's install page gives for {}. Without it, "
             "pip takes another build",
             description, before + installer.install(requirements, mode), index)});
  }
  requirements.insert(requirements.begin(), "--torch-backend=" + index);
  fixes.push_back({installer.is_uv() ? description : "let uv find that index",
                   before + installer.install_with_uv(requirements, mode)});
  return fixes;
}

Fix conda_fix(const Facts& facts, const Framework& framework, const FrameworkBuild& build,
              const std::string& description, const std::optional<Version>& oldest) {
  const Installer installer(*framework.host, "conda");
  Strings specs{oldest ? replace_all(build.conda, "=*=", fmt(" >={} ", oldest->text())) : build.conda};
  Strings variables;
  if (build.cuda) {
    Version first(build.cuda->major_part(), 0);
    for (const Gpu& gpu : facts.target.gpus)
      first = std::max(first, first_cuda_for(facts.context.toolkits, gpu));
    specs.push_back(fmt("cuda-version>={},<{}", first.text(), build.cuda->major_part() + 1));
    // Where conda sees no driver, it refuses every CUDA build.
    if (!facts.launch.probe || !facts.launch.probe->driver)
      variables.push_back("CONDA_OVERRIDE_CUDA=" + std::max(first, *build.cuda).text());
  }
  Strings pins;
  for (const CondaPackage& package : framework.host->packages.conda_packages()) {
    if (package.name == "cpuonly" || package.name == framework.conda->name + "-cpu" ||
        (package.name == framework.conda->name + "-mutex" && package.build == "cpu"))
      pins.push_back(package.name);
  }
  const std::string install = installer.conda("install", specs, variables);
  if (pins.empty()) return {description, install};
  pins.insert(pins.begin(), "--force");
  return {description, installer.conda("remove", pins) + " && " + install};
}

std::string describe_build(const Facts& facts, const Framework& framework, const FrameworkBuild& build,
                           bool keeps_release) {
  if (!build.cuda && framework.conda != nullptr) return "install its CUDA build";
  if (!build.cuda)
    return build.variables.empty() ? "install its newest release" : "build it with CUDA, which needs nvcc";
  const std::string cuda =
      framework.conda != nullptr ? std::to_string(build.cuda->major_part()) : build.cuda->text();
  std::string text =
      fmt("install {} for CUDA {}", keeps_release ? "the build" : "another release, built", cuda);
  Strings target;
  for (const Gpu& gpu : facts.target.gpus) add_once(target, gpu.label());
  if (!target.empty()) text += ", which fits " + join(target, " and ");
  const Toolkits& toolkits = facts.context.toolkits;
  auto driver = toolkits.driver_for_runtime(*build.cuda, platform_of(framework));
  for (const Gpu& gpu : facts.target.gpus) {
    if (const Architecture* known = toolkits.architecture(gpu.sm))
      driver = std::max(driver, toolkits.driver_for(known->first_cuda, platform_of(framework)));
  }
  if (driver) text += fmt(" (driver {} or later)", driver->major_part());
  return text;
}

}  // namespace

std::vector<Fix> fixes_by_cuda_build(const Facts& facts, const Framework& framework, Mode mode,
                                     const std::optional<Version>& oldest) {
  const std::string& name = framework.row->name;
  if (framework.host->format == FileType::macho)
    return {
        {"there is no CUDA for macOS, so no install helps: use the CPU, or Apple's GPU (in PyTorch, device "
         "\"mps\")"}};
  const std::optional<Version> kept = oldest ? std::nullopt : release_in(framework.version);
  const FrameworkBuild* build = choose_build(facts, framework, kept, oldest);
  if (build == nullptr) {
    return {{fmt("no known CUDA build of {} fits this system, GPU and driver together: {}", name,
                 framework.host->format == FileType::pe ? "use it in WSL, or update the driver"
                                                        : "update the driver, or build it from source")}};
  }
  const bool keeps_release = has_release(*build, kept);
  const std::string description = describe_build(facts, framework, *build, keeps_release);
  if (framework.conda != nullptr) return {conda_fix(facts, framework, *build, description, oldest)};

  const Installer installer(*framework.host, framework.installer());
  Strings requirements = released_with(facts, framework);
  const std::string pin = !build->first_release ? ""
                          : keeps_release       ? "==" + kept->text()
                          : build->last_release ? "==" + build->last_release->text() + ".*"
                                                : ">=" + build->first_release->text();
  requirements.insert(requirements.begin(), build->pip + pin);
  if (!build->variables.empty())
    return {{description, installer.install(requirements, Mode::from_source, build->variables)}};
  // Two names of one framework own the same files, so the other has to go first.
  const std::string wanted = split(build->pip, "[").front();
  const bool is_renamed = framework.distribution != nullptr && framework.distribution->name != wanted;
  const bool is_rival = is_renamed && any_glob_matches(framework.row->distributions, wanted);
  return fixes_from_index(
      installer, description, is_rival ? installer.uninstall({framework.distribution->name}) + " && " : "",
      is_on_pypi(framework, *build) ? "" : build->index, requirements, is_renamed ? Mode::missing : mode);
}

std::vector<Fix> fixes_by_required_release(const Facts& facts, const Framework& framework,
                                           const Requirement& requirement) {
  const auto exact =
      requirement.specifiers.starts_with("==") ? release_in(requirement.specifiers.substr(2)) : std::nullopt;
  const auto is_admitted = [&](const std::optional<Version>& release) {
    return !release || requirement.admits(*release);
  };
  for (const FrameworkBuild& build : facts.rules.all<FrameworkBuild>()) {
    const bool has_it =
        exact ? has_release(build, exact)
              : is_admitted(build.first_release) || (build.last_release && is_admitted(build.last_release));
    if (framework.conda != nullptr || build.framework != framework.row->name || !has_it ||
        !fits_target(facts, framework, build))
      continue;
    return fixes_from_index(
        Installer(*framework.host, framework.installer()),
        fmt("go to the {} that it was built for, which other extensions may not fit", framework.row->name),
        "", is_on_pypi(framework, build) ? "" : build.index, {requirement.text()}, Mode::missing);
  }
  return {};
}

std::vector<Fix> fixes_by_same_build(const Installer& installer, const std::string& description,
                                     const std::string& before,
                                     const std::vector<const Distribution*>& distributions, Mode mode) {
  Strings requirements;
  std::string index;
  for (const Distribution* each : distributions) {
    add_once(requirements, each->name + (each->version.empty() ? "" : "==" + each->version));
    // PyTorch's indexes are named like the tags of their builds.
    const std::string tag = each->version.substr(each->version.find('+') + 1);
    if (each->name.starts_with("torch") &&
        any_glob_matches({"cu[0-9][0-9]", "cu[0-9][0-9][0-9]", "cpu", "xpu", "rocm*"}, tag))
      index = tag;
  }
  return fixes_from_index(installer, description, before, index, requirements, mode);
}

std::vector<Fix> fixes_by_matching_extension(const Facts& facts, const Extension& extension) {
  const Framework& framework = *extension.framework;
  const auto release = release_in(framework.version);
  const std::string name = normalised_name(extension.name);
  const std::string description = fmt("install the {} that goes with {}", extension.name, framework.label());
  const Installer installer(*framework.host, extension.distribution != nullptr && !extension.from_conda
                                                 ? extension.distribution->installer
                                                 : framework.installer());
  const bool is_released_with = extension.row != nullptr && extension.row->released_with_framework;
  if (framework.conda != nullptr && (extension.from_conda || is_released_with)) {
    const std::string spec = name + (framework.build == Framework::Build::cuda ? "=*=cu*" : "");
    const std::string before = extension.from_conda ? "" : installer.uninstall({name}) + " && ";
    return {{description, before + installer.conda("install", {spec, framework.conda->name + "=" +
                                                                         framework.conda->version})}};
  }
  if (is_released_with && release && !framework.row->distributions.empty()) {
    std::string index = framework.cuda ? "cu" + replace_all(framework.cuda->text(), ".", "") : "";
    if (framework.build == Framework::Build::cpu && framework.host->format == FileType::elf) index = "cpu";
    for (const FrameworkBuild& build : facts.rules.all<FrameworkBuild>()) {
      if (build.index == index && has_release(build, release) && is_on_pypi(framework, build)) index.clear();
    }
    // With the framework pinned, the installer goes back to the release that asks for it.
    return fixes_from_index(installer, description, installer.uninstall({name}) + " && ", index,
                            {framework.row->distributions.front() + "==" + release->text(), name},
                            Mode::missing);
  }
  Strings variables = extension.row != nullptr ? extension.row->build_variables : Strings{};
  if (variables.empty()) variables.emplace_back("FORCE_CUDA=1");
  Strings capabilities;
  for (const Gpu& gpu : facts.target.gpus) add_once(capabilities, gpu.capability());
  if (!capabilities.empty() && framework.row->imports_like_torch)
    variables.push_back("TORCH_CUDA_ARCH_LIST=" + join(capabilities, ";"));
  if (framework.build != Framework::Build::cuda) variables.clear();
  const std::string rebuild =
      fmt("build {} against the installed {}{}", extension.name, framework.row->name,
          framework.cuda ? fmt(", with the nvcc of CUDA {}", framework.cuda->major_part()) : "");
  // Apex's name on PyPI is another project's, and a package without a version may be on no index.
  const auto version = release_in(extension.version);
  if (extension.distribution == nullptr || extension.distribution->is_direct || !version)
    return {{rebuild + "; in its source folder, delete build/ and run",
             installer.install({"--no-build-isolation", "."}, Mode::from_source, variables)}};
  return {{rebuild, installer.install({"--no-build-isolation", "--no-binary", name,
                                       name + "==" + split(extension.version, "+").front()},
                                      Mode::from_source, variables)}};
}

}  // namespace cudalink
