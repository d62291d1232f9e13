// Installs what a package requires, or what its RECORD says that it has.
#include <algorithm>

#include "building_blocks.hpp"
#include "cudalink/base/path.hpp"
#include "framework_builds.hpp"
#include "platform.hpp"
#include "problems.hpp"

namespace cudalink {
namespace {

Installer installer_of(const Analysis& analysis, const Distribution& distribution) {
  return {analysis, *analysis.python->installation, distribution.installer};
}

// With its extras, which may be all that it is required for.
std::string as_argument(const Requirement& requirement) {
  return requirement.name + (requirement.extras.empty() ? "" : "[" + join(requirement.extras, ",") + "]") +
         requirement.specifiers;
}

// The row that is about this library's own wheel, which it names first.
const Supplier* wheel_row_of(const Rules& rules, const std::string& library) {
  for (const Supplier& row : rules.all<Supplier>()) {
    if (!row.distributions.empty() && row.distributions.front().starts_with("nvidia-") &&
        any_glob_matches(row.libraries, library_stem(library)))
      return &row;
  }
  return nullptr;
}

// Installs NVIDIA's wheels of all the libraries. None unless each has one and a name tells the CUDA release.
Fixes fixes_by_nvidias_wheels(const Analysis& analysis, const std::vector<const MissingLibrary*>& libraries,
                              const Distribution& user) {
  std::vector<const Supplier*> rows;
  int cuda = 0;
  for (const MissingLibrary* missing : libraries) {
    const std::string& name = missing->library().name;
    const Supplier* row = wheel_row_of(analysis.rules, name);
    if (row == nullptr || !missing->copies.empty() || missing->load->format() != FileType::elf ||
        !is_released_with_cuda(analysis.rules, name))
      return {};
    if (row->numbered_as_cuda) cuda = std::max(cuda, library_version(name).value_or(Version()).major_part());
    if (!std::ranges::contains(rows, row)) rows.push_back(row);
  }
  if (cuda == 0) return {};
  const auto folder_of_wheel = [&](const std::string& below) {
    return analysis.locations.as_target_sees(fmt("{}/nvidia/{}/lib", folder_of(user.info), below));
  };
  Strings wheels;
  Strings folders;
  for (const Supplier* row : rows) {
    const std::string& wheel = row->distributions.front();
    // From CUDA 13 on, the wheels have no suffix and share one folder.
    if (cuda < 13) {
      wheels.push_back(fmt("{}-cu{}", wheel, cuda));
      folders.push_back(folder_of_wheel(replace_all(wheel.substr(wheel.find('-') + 1), "-", "_")));
    } else {
      wheels.push_back(row->numbered_as_cuda ? fmt("{}=={}.*", wheel, cuda) : wheel);
      add_once(folders, folder_of_wheel(fmt("cu{}", cuda)));
    }
  }
  const Installer installer = installer_of(analysis, user);
  Steps steps{installer.install(wheels)};
  for (const std::string& folder : folders) steps.emplace_back(PrependToVariable{"LD_LIBRARY_PATH", folder});
  return {installer.fix(wheels.size() == 1
                            ? "install NVIDIA's wheel of it, and put that on the search path"
                            : "install NVIDIA's wheels of them, and put those on the search path",
                        steps)};
}

}  // namespace

Fixes fixes_by_wheels(const Analysis& analysis, const Finding& finding, const Extension& extension) {
  if (!analysis.python || extension.distribution == nullptr || extension.from_conda) return {};
  const Installer installer = installer_of(analysis, *extension.distribution);
  const std::vector<const MissingLibrary*> libraries = libraries_cured_together(finding);
  const auto is_missed = [&](const auto& matches) {
    return std::ranges::any_of(
        libraries, [&](const MissingLibrary* each) { return matches(base_name(each->library().name)); });
  };
  std::vector<const Distribution*> owners;
  for (const auto& [file, owner] : analysis.python->lost_files) {
    if (is_missed([&](const std::string& name) { return name == base_name(file); })) owners.push_back(owner);
  }
  if (!owners.empty())
    return fixes_by_same_build(installer, "put back the files that have gone from its package", {}, owners,
                               Installer::Mode::alone_again);
  Strings required;
  for (const UnmetRequirement& unmet : analysis.python->unmet_requirements) {
    if (is_missed([&](const std::string& name) {
          return is_library_of(analysis.rules, unmet.requirement.name, name);
        }))
      add_once(required, as_argument(unmet.requirement));
  }
  if (!required.empty())
    return {installer.fix("install the wheels that are required", {installer.install(required)})};
  return fixes_by_nvidias_wheels(analysis, libraries, *extension.distribution);
}

Fixes cures(const Analysis& analysis, const Finding& finding, const LibraryTooOld& problem) {
  const OldLibrary& old = *problem.old;
  if (old.shadow) {
    const Platform& platform = platform_of(*old.load);
    const std::optional<Fix> removal =
        old.shadow->removal_cures ? platform.fix_by_removing(analysis, *old.shadow) : std::nullopt;
    return removal ? Fixes{*removal} : platform.fixes_by_preferring(analysis, old.library(), *old.shadow);
  }
  const Installer installer(analysis, *old.installation, old.is_condas ? "conda" : old.user->installer);
  Strings required;
  for (const LibraryTooOld* each : finding.problems<LibraryTooOld>()) {
    if (each->old->is_condas == old.is_condas) add_once(required, each->old->requirement.text());
  }
  std::string description = fmt("install the {} that is required", old.product->name);
  if (old.wheel == nullptr && !old.is_condas) description += ", and see that its folder is searched first";
  return {installer.fix(description,
                        {old.is_condas ? installer.conda_install(required) : installer.install(required)})};
}

Fixes cures(const Analysis& analysis, const Finding& finding, const RequirementNotMet& problem) {
  const UnmetRequirement& unmet = *problem.unmet;
  const Distribution* recorded = unmet.installed != nullptr ? unmet.installed : unmet.user->distribution;
  const Installer installer = installer_of(analysis, *recorded);
  Strings required;
  for (const RequirementNotMet* each : finding.problems<RequirementNotMet>())
    add_once(required, as_argument(each->unmet->requirement));
  if (required.size() > 1) std::erase(required, unmet.requirement.name);
  const Run install = installer.is_conda() ? installer.conda_install(required) : installer.install(required);
  if (unmet.installed == nullptr) return {installer.fix("install it", {install})};
  return {
      installer.fix("install a version that fits", {install}),
      advice(fmt("install a release of {} that is made for {}", unmet.user->name, unmet.installed->label()),
             Changes::package)};
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const RecordedFileBroken& problem) {
  const BrokenFile& file = *problem.file;
  if (file.damage && file.damage->reason() == Error::Reason::permission_denied)
    return {in_shell("have its owner let you read it", Changes::file,
                     {Run{{"chmod", "a+r", Argument::path(file.path)}}})};
  if (file.owner->is_direct)
    return {advice(fmt("build and install {} again", file.owner->name), Changes::package)};
  return fixes_by_same_build(installer_of(analysis, *file.owner), "install its package again", {},
                             {file.owner}, Installer::Mode::alone_again);
}

Fixes cures(const Analysis& /*analysis*/, const Finding& /*finding*/, const NamedLibraryAbsent& problem) {
  return {advice(fmt("install the package that provides {}, and put its folder on LD_LIBRARY_PATH",
                     problem.library->name),
                 Changes::package)};
}

}  // namespace cudalink
