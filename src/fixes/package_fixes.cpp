// In a Python environment, packages are mended whole and by their installer.

#include <algorithm>

#include "cudalink/base/package_name.hpp"
#include "cudalink/base/path.hpp"
#include "framework_builds.hpp"
#include "problems.hpp"

namespace cudalink {
namespace {

using Mode = Installer::Mode;

std::vector<const Distribution*> owners_of_lost_files(const Analysis& analysis, const Strings& names) {
  std::vector<const Distribution*> owners;
  if (!analysis.python) return owners;
  for (const auto& [file, owner] : analysis.python->lost_files) {
    if (contains(names, base_name(file))) owners.push_back(owner);
  }
  return owners;
}

bool lacks_required_nvidia_wheel(const Framework& framework) {
  return std::ranges::any_of(framework.requirements, [&](const Requirement& requirement) {
    const bool is_nvidias = requirement.name.starts_with("nvidia-") || requirement.name == "cuda-toolkit";
    return is_nvidias && framework.installation->installed->find({requirement.name}) == nullptr;
  });
}

Fixes fixes_by_keeping_one(const Installer& installer, const Steps& clear, const CondaPackage& conda,
                           const Distribution& wheel) {
  const Fix keep_condas = installer.fix(
      "keep conda's",
      joined(clear, {installer.conda_install({conda.name + "=" + conda.version}, Mode::again)}));
  Fixes fixes = fixes_by_same_build(installer, "keep the wheel", {installer.conda_remove({conda.name})},
                                    {&wheel}, Mode::again);
  fixes.insert(conda.build.contains("cpu") ? fixes.end() : fixes.begin(), keep_condas);
  return fixes;
}

}  // namespace

Fixes fixes_by_wheels(const Analysis& analysis, const Finding& finding, const Framework& framework) {
  const Installer installer(analysis, framework);
  const Strings names = libraries_of_framework(analysis.rules, finding);
  if (const auto owners = owners_of_lost_files(analysis, names); !owners.empty() && !installer.is_conda())
    return fixes_by_same_build(installer, "put back the files that have gone from its package", {}, owners,
                               Mode::alone_again);

  if (!traits_of(analysis.rules, names.front()).nvidia) return {};
  if (const CondaPackage* conda = framework.conda) {
    return {installer.fix(
        "if a package that it depends on was removed, have conda put it back",
        {installer.conda_install({fmt("{}={}={}", conda->name, conda->version, conda->build)})})};
  }
  const Distribution* distribution = framework.distribution;
  if (distribution == nullptr) return {};
  if (lacks_required_nvidia_wheel(framework))
    return {installer.fix("install the NVIDIA wheels that it requires",
                          {installer.install({distribution->name + "==" + distribution->version})})};
  // A framework that opens NVIDIA's libraries by name gets them through an extra, and needs no reinstall
  // itself.
  return fixes_by_cuda_build(analysis, framework,
                             framework.row->libraries.empty() ? Mode::again : Mode::missing);
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const CpuOnlyFramework& problem) {
  if (problem.is_required_as_it_is)
    return {advice("leave it as it is: a GPU package requires this very build, for work on the CPU",
                   Changes::nothing)};
  return fixes_by_cuda_build(analysis, *problem.framework);
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const ExtensionWithoutKernels& problem) {
  return fixes_by_matching_extension(analysis, *problem.found->extension);
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const FrameworkModuleLost& problem) {
  return fixes_by_cuda_build(analysis, *problem.framework);
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const ReleaseHasDefect& problem) {
  const Framework& framework = *problem.framework;
  Fix upgrade = fixes_by_cuda_build(analysis, framework, Mode::again, problem.cured_in).back();
  upgrade.description =
      fmt("if you meet that error, upgrade to {} {} or later", framework.row->name, problem.cured_in.text());
  upgrade.changes = Changes::package;
  Fixes fixes{upgrade};
  if (!problem.defect->workaround.empty()) fixes.push_back(advice(problem.defect->workaround, Changes::file));
  return fixes;
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const ExtensionMismatch& problem) {
  Fixes fixes = fixes_by_matching_extension(analysis, *problem.extension);
  if (problem.unmet != nullptr)
    append(fixes, fixes_by_required_release(analysis, *problem.extension->framework, *problem.unmet));
  return fixes;
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const ModuleForOtherPython& problem) {
  const Installation& installation = *problem.installation;
  const std::string description =
      fmt("install it for Python {}. If PYTHONPATH leads to it, take that entry out",
          installation.python_release());
  const Distribution* owner =
      installation.installed->find({normalised_name(base_name(problem.package_folder))});
  if (owner == nullptr) return {advice(description, Changes::package)};
  const Installer installer(analysis, installation, owner->installer);
  return {installer.fix(description, {installer.install({owner->name}, Mode::again)})};
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const NoVariantForCuda& problem) {
  const Framework& framework = *problem.framework;
  if (problem.forced.empty() && framework.is_older_than(framework.row->exact_variant_before) &&
      framework.conda == nullptr) {
    const Installer installer(analysis, framework);
    const std::string newer =
        fmt("{}>={}", framework.package_name(), framework.row->exact_variant_before->text());
    return {installer.fix("install a release that takes the nearest", {installer.install({newer})})};
  }
  if (problem.forced.empty()) return fixes_by_cuda_build(analysis, framework);
  return {by_unsetting("let it choose", {problem.framework->row->variant_variable})};
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const CompanionsMismatch& problem) {
  const Framework& framework = *problem.framework;
  Strings pinned;
  for (const Distribution* companion : framework.unfit_companions)
    pinned.push_back(companion->name + "==" + release_in(framework.version)->text());
  const Installer installer(analysis, framework);
  return {installer.fix("install them in one version", {installer.install(pinned)})};
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const PackagesOverwritten& problem) {
  const Conflict& conflict = *problem.conflict;
  Strings names;
  std::string recorded;
  for (const Distribution* distribution : conflict.distributions) {
    add_once(names, distribution->name);
    if (distribution->installer != "conda") recorded = distribution->installer;
  }
  const Installer installer(analysis, *analysis.python->installation, recorded);
  // Each run removes only one version of a name.
  const Steps clear(names.size() < conflict.distributions.size() ? 2 : 1, installer.uninstall(names));

  const Distribution& kept = *(conflict.wanted != nullptr ? conflict.wanted : conflict.distributions.back());
  if (conflict.conda != nullptr) return fixes_by_keeping_one(installer, clear, *conflict.conda, kept);
  const std::string description =
      fmt("since removing one deletes the files that they share, remove them all and install {} again",
          kept.label());
  return fixes_by_same_build(installer, description, clear, {&kept}, Mode::missing);
}

Fixes cures(const Analysis& /*analysis*/, const Finding& /*finding*/, const FrameworkHidden& problem) {
  if (problem.is_in_user_site)
    return {
        in_shell("keep the user's packages out", Changes::variable, {SetVariable{"PYTHONNOUSERSITE", "1"}})};
  return {by_unsetting(fmt("take {} out of PYTHONPATH, or", folder_of(problem.framework->folder())),
                       {"PYTHONPATH"})};
}

}  // namespace cudalink
