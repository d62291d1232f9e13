#include "build_choice.hpp"

#include <algorithm>

namespace cudalink {
namespace {

bool is_built_for(const Toolkits& toolkits, const FrameworkBuild& build, const Gpu& gpu) {
  const Version& cuda = *build.cuda;
  const Version first = first_cuda_for(toolkits, gpu);
  // A row that names only a major version follows its newest release.
  const bool is_new_enough = cuda.part_count() == 1 ? cuda.major_part() >= first.major_part() : cuda >= first;
  const Architecture* known = toolkits.architecture(gpu.sm);
  const bool cuda_still_has_it = known == nullptr || !known->last_cuda || cuda <= *known->last_cuda;
  return is_new_enough && cuda_still_has_it && (!build.oldest_gpu || gpu.sm >= sm_of(*build.oldest_gpu));
}

}  // namespace

DriverPlatform platform_of(const Framework& framework) {
  return framework.installation->format == FileType::pe ? DriverPlatform::windows : DriverPlatform::posix;
}

Version first_cuda_for(const Toolkits& toolkits, const Gpu& gpu) {
  const Architecture* family = toolkits.architecture(gpu.sm / 10 * 10);
  if (family == nullptr) family = toolkits.architecture(gpu.sm);
  return family == nullptr ? Version() : family->first_cuda;
}

bool fits_target(const Analysis& analysis, const Framework& framework, const FrameworkBuild& build) {
  if (build.linux_only && framework.installation->format != FileType::elf) return false;
  if (!build.cuda) return true;
  const auto runs_on = [&](const std::optional<Driver>& driver) {
    return !driver || analysis.toolkits.runs(*driver, *build.cuda, platform_of(framework));
  };
  const auto suits = [&](const Gpu& gpu) {
    return runs_on(gpu.driver) && is_built_for(analysis.toolkits, build, gpu);
  };
  return runs_on(analysis.target().driver) && std::ranges::all_of(analysis.target().gpus, suits);
}

bool has_release(const FrameworkBuild& build, const std::optional<Version>& release) {
  if (!release) return !build.first_release;
  const Version series(release->major_part(), release->minor_part());
  return series >= build.first_release && (!build.last_release || series <= *build.last_release);
}

bool is_on_pypi(const Framework& framework, const FrameworkBuild& build) {
  const LoadRecord* record = framework.import_record;
  const bool is_x86 = record == nullptr || record->libraries.front().binary->image().machine == "x86-64";
  return build.on_pypi && framework.installation->format == FileType::elf &&
         (is_x86 || build.cuda >= Version(13, 0));
}

const FrameworkBuild* choose_build(const Analysis& analysis, const Framework& framework,
                                   const std::optional<Version>& kept, const std::optional<Version>& oldest) {
  const auto rank = [&](const FrameworkBuild& build) {
    const bool same_major =
        build.cuda && framework.cuda && build.cuda->major_part() == framework.cuda->major_part();
    return has_release(build, kept)
               ? std::tuple(true, same_major, Version())
               : std::tuple(false, !build.last_release, build.last_release.value_or(Version()));
  };
  const FrameworkBuild* best = nullptr;
  for (const FrameworkBuild& build : analysis.rules.all<FrameworkBuild>()) {
    if (build.framework == framework.row->name && (!build.last_release || build.last_release >= oldest) &&
        fits_target(analysis, framework, build) && (best == nullptr || rank(build) > rank(*best)))
      best = &build;
  }
  return best;
}

}  // namespace cudalink
