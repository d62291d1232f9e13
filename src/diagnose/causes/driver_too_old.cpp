// The driver is older than the GPU or a CUDA runtime needs.

#include <algorithm>

#include "../shared_causes.hpp"
#include "cudalink/diagnose/checks.hpp"
#include "cudalink/diagnose/driver_needs.hpp"

namespace cudalink {
namespace {

void check_runtimes(const Analysis& analysis, const Driver& driver, std::optional<std::size_t> gpu,
                    Cases& cases) {
  std::optional<CauseKey> cause;
  for (const Runtime* runtime : runtimes_too_new_for(analysis, driver)) {
    std::optional<Version> needed = analysis.toolkits.driver_for_runtime(runtime->version, runtime->platform);
    if (gpu) needed = driver_to_install(analysis, *gpu, needed);
    Strings gpus;
    if (gpu) gpus.push_back(analysis.target().gpus[*gpu].capability());
    // The driver for the newest serves them all.
    if (!cause) cause = old_driver_cause(driver, needed);
    cases.push_back(
        {.rule = RuleId::driver_too_old,
         .confidence = runtime->linked_in ? Confidence::inferred : Confidence::proven,
         .subject = {.file = runtime->file, .gpus = gpus},
         .cause = *cause,
         .problem = DriverTooOld{.driver = driver,
                                 .runtime = runtime,
                                 .needed = needed,
                                 .framework = replaceable_build_of(analysis, runtime->file).framework}});
  }
}

void check_gpu(const Analysis& analysis, std::size_t index, Cases& cases) {
  const Gpu& gpu = analysis.target().gpus[index];
  const Architecture* architecture = analysis.toolkits.architecture(gpu.sm);
  // A driver that lists a GPU knows it.
  if (architecture == nullptr || gpu.driver->cuda >= architecture->first_cuda || !analysis.target().described)
    return;

  const std::vector<KernelFile>& files = analysis.fit->kernels.files;
  const DriverPlatform platform = files.empty() ? DriverPlatform::posix : files.front().platform();
  const auto needed =
      driver_to_install(analysis, index, analysis.toolkits.driver_for(architecture->first_cuda, platform));
  const auto add = [&](const std::string& file) {
    cases.push_back({.rule = RuleId::driver_too_old,
                     .subject = {.file = file, .gpus = {gpu.capability()}},
                     .cause = old_driver_cause(*gpu.driver, needed),
                     .problem = DriverTooOld{.driver = *gpu.driver, .gpu = &gpu, .needed = needed}});
  };
  if (files.empty()) add("");
  for (const KernelFile& file : files) add(file.shown);
}

}  // namespace

void check_driver_too_old(const Analysis& analysis, Cases& cases) {
  if (!analysis.fit) return;
  const Target& target = analysis.target();
  if (target.driver && target.gpus.empty()) check_runtimes(analysis, *target.driver, std::nullopt, cases);
  for (std::size_t gpu = 0; gpu < target.gpus.size(); ++gpu) {
    if (!target.gpus[gpu].driver) continue;
    // First, since no older build helps a GPU that the driver does not know.
    check_gpu(analysis, gpu, cases);
    check_runtimes(analysis, *target.gpus[gpu].driver, gpu, cases);
  }
}

}  // namespace cudalink
