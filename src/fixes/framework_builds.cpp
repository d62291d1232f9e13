#include "framework_builds.hpp"

#include "build_choice.hpp"
#include "cudalink/base/package_name.hpp"
#include "cudalink/tables/pytorch.hpp"

namespace cudalink {
namespace {

using Mode = Installer::Mode;

// A framework's own package index.
struct Index {
  std::string name;  // empty for PyPI
  bool is_pytorchs = false;
};

Index index_of(const Framework& framework, const FrameworkBuild& build) {
  if (is_on_pypi(framework, build)) return {};
  return {build.index, pytorch::is(*framework.row)};
}

Fixes fixes_from_index(const Installer& installer, const std::string& description, const Steps& before,
                       const Index& index, const Strings& requirements, Mode mode) {
  Fix plain = installer.fix(description, joined(before, {installer.install(requirements, mode)}));
  if (index.name.empty()) return {plain};
  plain.obstacle = Fix::Obstacle::unknown_index;
  plain.about = index.name;
  if (!index.is_pytorchs) return {plain};

  const Steps with_uv = joined(
      before, installer.install_with_uv(joined({pytorch::uv_index_option(index.name)}, requirements), mode));
  if (installer.is_uv()) return {installer.fix(description, with_uv)};
  return {plain, installer.fix("let uv find that index", with_uv)};
}

bool is_released_with_framework(const Extension& extension) {
  return extension.row != nullptr && extension.row->released_with_framework;
}

Strings released_with(const Analysis& analysis, const Framework& framework) {
  Strings names;
  if (!analysis.python) return names;
  for (const Extension* extension : analysis.python->extensions) {
    if (extension->framework == &framework && is_released_with_framework(*extension))
      add_once(names, extension->row->packages.front());
  }
  return names;
}

// The installed conda packages that admit only the framework's CPU build.
Strings cpu_pins_of(const Framework& framework) {
  const std::string& name = framework.conda->name;
  Strings pins;
  for (const CondaPackage& package : framework.installation->installed->conda_packages()) {
    const bool is_mutex = package.name == name + "-mutex" && package.build == "cpu";
    if (is_mutex || package.name == name + "-cpu" || pytorch::is_cpu_pin(*framework.row, package.name))
      pins.push_back(package.name);
  }
  return pins;
}

Fix conda_fix(const Analysis& analysis, const Framework& framework, const FrameworkBuild& build,
              const std::string& description, const std::optional<Version>& oldest) {
  const Installer installer(analysis, framework);
  Strings specs{oldest ? replace_all(build.conda, "=*=", fmt(" >={} ", oldest->text())) : build.conda};
  Strings variables;
  if (build.cuda) {
    Version first(build.cuda->major_part(), 0);
    for (const Gpu& gpu : analysis.target().gpus)
      first = std::max(first, first_cuda_for(analysis.toolkits, gpu));
    specs.push_back(fmt("cuda-version>={},<{}", first.text(), build.cuda->major_part() + 1));
    // Where conda sees no driver, it refuses every CUDA build.
    const auto& probe = analysis.known_machine().launch.probe;
    if (!probe || !probe->driver)
      variables.push_back("CONDA_OVERRIDE_CUDA=" + std::max(first, *build.cuda).text());
  }
  Steps steps;
  if (const Strings pins = cpu_pins_of(framework); !pins.empty())
    steps.emplace_back(installer.conda_remove(pins));
  steps.emplace_back(installer.conda_install(specs, Mode::missing, variables));
  return installer.fix(description, steps);
}

std::string describe_build(const Analysis& analysis, const Framework& framework, const FrameworkBuild& build,
                           bool keeps_release) {
  if (!build.cuda && framework.conda != nullptr) return "install its CUDA build";
  if (!build.cuda)
    return build.variables.empty() ? "install its newest release" : "build it with CUDA, which needs nvcc";
  const std::string cuda =
      framework.conda != nullptr ? std::to_string(build.cuda->major_part()) : build.cuda->text();
  std::string text =
      fmt("install {} for CUDA {}", keeps_release ? "the build" : "another release, built", cuda);
  Strings target;
  for (const Gpu& gpu : analysis.target().gpus) add_once(target, gpu.label());
  if (!target.empty()) text += ", which fits " + join(target, " and ");
  const Toolkits& toolkits = analysis.toolkits;
  auto driver = toolkits.driver_for_runtime(*build.cuda, platform_of(framework));
  for (const Gpu& gpu : analysis.target().gpus) {
    if (const Architecture* known = toolkits.architecture(gpu.sm))
      driver = std::max(driver, toolkits.driver_for(known->first_cuda, platform_of(framework)));
  }
  if (driver) text += fmt(" (driver {} or later)", driver->major_part());
  return text;
}

// `kept` is set if the build has the installed release.
std::string version_pin(const FrameworkBuild& build, const std::optional<Version>& kept) {
  if (!build.first_release) return "";
  if (kept) return "==" + kept->text();
  if (build.last_release) return "==" + build.last_release->text() + ".*";
  return ">=" + build.first_release->text();
}

// The index that the installed framework came from.
Index index_of_installed(const Analysis& analysis, const Framework& framework, const Version& release) {
  const bool is_pytorch = pytorch::is(*framework.row);
  std::string name;
  if (is_pytorch && framework.cuda) name = pytorch::index_for(*framework.cuda);
  if (is_pytorch && framework.build == Framework::Build::cpu &&
      framework.installation->format == FileType::elf)
    name = "cpu";
  for (const FrameworkBuild& build : analysis.rules.all<FrameworkBuild>()) {
    if (build.framework != framework.row->name || !has_release(build, release)) continue;
    if (!is_pytorch && build.cuda == framework.cuda) return index_of(framework, build);
    if (is_pytorch && build.index == name && is_on_pypi(framework, build)) return {};
  }
  return {name, is_pytorch};
}

// What makes the extension's build use CUDA, for the target's GPUs.
Strings build_variables_of(const Analysis& analysis, const Extension& extension) {
  const Framework& framework = *extension.framework;
  if (framework.build != Framework::Build::cuda) return {};
  Strings variables = extension.row != nullptr ? extension.row->build_variables : Strings{};
  if (variables.empty() && pytorch::is(*framework.row))
    variables.push_back(fmt("{}=1", pytorch::force_cuda_variable));
  Strings capabilities;
  for (const Gpu& gpu : analysis.target().gpus) add_once(capabilities, gpu.capability());
  const std::string arch_variable = arch_variable_of(analysis.rules, framework.row->name);
  if (!capabilities.empty() && !arch_variable.empty())
    variables.push_back(arch_variable + "=" + join(capabilities, ";"));
  return variables;
}

Fix fix_by_building(const Analysis& analysis, const Installer& installer, const Extension& extension) {
  const Framework& framework = *extension.framework;
  const Strings variables = build_variables_of(analysis, extension);
  const std::string rebuild =
      fmt("build {} against the installed {}{}", extension.name, framework.row->name,
          framework.cuda ? fmt(", with the nvcc of CUDA {}", framework.cuda->major_part()) : "");
  // Apex's name on PyPI is another project's, and a package without a version may be on no index.
  if (extension.distribution == nullptr || extension.distribution->is_direct ||
      !release_in(extension.version)) {
    return installer.fix(rebuild + "; in its source folder, delete build/ and run",
                         {installer.install({"--no-build-isolation", "."}, Mode::from_source, variables)});
  }
  const std::string name = normalised_name(extension.name);
  const std::string pinned = name + "==" + split(extension.version, "+").front();
  return installer.fix(rebuild, {installer.install({"--no-build-isolation", "--no-binary", name, pinned},
                                                   Mode::from_source, variables)});
}

}  // namespace

Fixes fixes_by_cuda_build(const Analysis& analysis, const Framework& framework, Mode mode,
                          const std::optional<Version>& oldest) {
  const FileType format = framework.installation->format;
  if (format == FileType::macho) {
    return {advice(fmt("there is no CUDA for macOS, so no install helps: use the CPU, or Apple's GPU{}",
                       pytorch::is(*framework.row) ? pytorch::on_apple_gpu : ""),
                   Changes::nothing)};
  }
  std::optional<Version> kept = oldest ? std::nullopt : release_in(framework.version);
  const FrameworkBuild* build = choose_build(analysis, framework, kept, oldest);
  if (build == nullptr) {
    const char* way_out = format == FileType::pe ? "use it in WSL, or update the driver"
                                                 : "update the driver, or build it from source";
    return {advice(fmt("no known CUDA build of {} fits this system, GPU and driver together: {}",
                       framework.row->name, way_out),
                   Changes::system)};
  }
  const bool keeps_release = has_release(*build, kept);
  if (!keeps_release) kept.reset();
  const std::string description = describe_build(analysis, framework, *build, keeps_release);
  if (framework.conda != nullptr) return {conda_fix(analysis, framework, *build, description, oldest)};

  const Installer installer(analysis, framework);
  const Strings requirements =
      joined({build->pip + version_pin(*build, kept)}, released_with(analysis, framework));
  if (!build->variables.empty())
    return {
        installer.fix(description, {installer.install(requirements, Mode::from_source, build->variables)})};

  // Two names of one framework own the same files, so the other has to go first.
  const std::string wanted = split(build->pip, "[").front();
  const bool is_renamed = framework.distribution != nullptr && framework.distribution->name != wanted;
  Steps before;
  if (is_renamed && any_glob_matches(framework.row->distributions, wanted))
    before.emplace_back(installer.uninstall({framework.distribution->name}));
  return fixes_from_index(installer, description, before, index_of(framework, *build), requirements,
                          is_renamed ? Mode::missing : mode);
}

Fixes fixes_by_required_release(const Analysis& analysis, const Framework& framework,
                                const Requirement& requirement) {
  if (framework.conda != nullptr) return {};
  const auto exact =
      requirement.specifiers.starts_with("==") ? release_in(requirement.specifiers.substr(2)) : std::nullopt;
  const auto meets_requirement = [&](const FrameworkBuild& build) {
    if (exact) return has_release(build, exact);
    return !build.first_release || requirement.admits(build.first_release->text()) ||
           (build.last_release && requirement.admits(build.last_release->text()));
  };
  for (const FrameworkBuild& build : analysis.rules.all<FrameworkBuild>()) {
    if (build.framework != framework.row->name || !meets_requirement(build) ||
        !fits_target(analysis, framework, build))
      continue;
    const std::string description =
        fmt("go to the {} that it was built for, which other extensions may not fit", framework.row->name);
    return fixes_from_index(Installer(analysis, framework), description, {}, index_of(framework, build),
                            {requirement.text()}, Mode::missing);
  }
  return {};
}

Fixes fixes_by_same_build(const Installer& installer, const std::string& description, const Steps& before,
                          const std::vector<const Distribution*>& distributions, Mode mode) {
  Strings requirements;
  Index index;
  for (const Distribution* each : distributions) {
    add_once(requirements, each->name + (each->version.empty() ? "" : "==" + each->version));
    if (std::string name = pytorch::index_of(each->name, each->version); !name.empty())
      index = {std::move(name), true};
  }
  return fixes_from_index(installer, description, before, index, requirements, mode);
}

Fixes fixes_by_matching_extension(const Analysis& analysis, const Extension& extension) {
  const Framework& framework = *extension.framework;
  const std::string name = normalised_name(extension.name);
  const std::string description = fmt("install the {} that goes with {}", extension.name, framework.label());
  const bool has_own_installer = extension.distribution != nullptr && !extension.from_conda;
  const Installer installer(analysis, *framework.installation,
                            has_own_installer ? extension.distribution->installer : framework.installer());

  if (framework.conda != nullptr && (extension.from_conda || is_released_with_framework(extension))) {
    Steps steps;
    if (!extension.from_conda) steps.emplace_back(installer.uninstall({name}));
    const std::string spec = name + (framework.build == Framework::Build::cuda ? "=*=cu*" : "");
    steps.emplace_back(
        installer.conda_install({spec, framework.conda->name + "=" + framework.conda->version}));
    return {installer.fix(description, steps)};
  }
  const auto release = release_in(framework.version);
  if (is_released_with_framework(extension) && release && !framework.row->distributions.empty()) {
    // With the framework pinned, the installer goes back to the release that asks for it.
    const std::string pinned = framework.row->distributions.front() + "==" + release->text();
    return fixes_from_index(installer, description, {installer.uninstall({name})},
                            index_of_installed(analysis, framework, *release), {pinned, name}, Mode::missing);
  }
  return {fix_by_building(analysis, installer, extension)};
}

}  // namespace cudalink
