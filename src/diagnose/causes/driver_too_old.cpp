#include <algorithm>

#include "../../fixes/build_archs.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

void check_runtimes(const Facts& facts, const Driver& driver, const Gpu* gpu, Findings& findings) {
  const Toolkits& toolkits = facts.context.toolkits;
  const Runtime* newest = nullptr;
  const auto rank = [](const Runtime& runtime) {
    return std::tuple(runtime.version.major_part(), !runtime.linked_in, runtime.version);
  };
  for (const Runtime& runtime : facts.kernels.runtimes) {
    if (!toolkits.runs(driver, runtime.version, runtime.platform) &&
        (newest == nullptr || rank(runtime) > rank(*newest)))
      newest = &runtime;
  }
  if (newest == nullptr) return;
  std::optional<Version> needed = toolkits.driver_for_runtime(newest->version, newest->platform);
  if (gpu != nullptr) needed = driver_to_install(facts, *gpu, needed);
  findings.push_back(
      {.rule = "driver-too-old",
       .confidence = newest->linked_in ? Confidence::inferred : Confidence::proven,
       .file = newest->file,
       .message = fmt("driver {} is too old for CUDA {}, which {} {}", driver.label(), newest->version.text(),
                      base_name(newest->file), newest->linked_in ? "was built with" : "belongs to"),
       .evidence = {{"at run time", "\"CUDA driver version is insufficient for CUDA runtime version\""}},
       .fixes = {fix_by_newer_driver(needed),
                 {fmt("install a build for CUDA {} or older; a newer toolkit on this machine does not help",
                      driver.cuda.text())}},
       .cause = old_driver_cause(driver, needed)});
}

void check_gpu(const Facts& facts, const Gpu& gpu, Findings& findings) {
  const Architecture* architecture = facts.context.toolkits.architecture(gpu.sm);
  // A driver that lists a GPU knows it.
  if (architecture == nullptr || gpu.driver->cuda >= architecture->first_cuda || !facts.target.described)
    return;
  const DriverPlatform platform =
      facts.kernels.files.empty() ? DriverPlatform::posix : facts.kernels.files.front().platform();
  const auto needed =
      driver_to_install(facts, gpu, facts.context.toolkits.driver_for(architecture->first_cuda, platform));
  findings.push_back(
      {.rule = "driver-too-old",
       .file = facts.kernels.files.empty() ? "" : facts.kernels.files.front().shown,
       .message = fmt("driver {} is too old for the GPU itself, {}", gpu.driver->label(), gpu.label()),
       .evidence = {{"supported from", "CUDA " + architecture->first_cuda.text()}},
       .fixes = {fix_by_newer_driver(needed)},
       .cause = old_driver_cause(*gpu.driver, needed)});
}

}  // namespace

void check_driver_too_old(const Facts& facts, Findings& findings) {
  if (facts.target.driver && facts.target.gpus.empty())
    check_runtimes(facts, *facts.target.driver, nullptr, findings);
  for (const Gpu& gpu : facts.target.gpus) {
    if (!gpu.driver) continue;
    // First, since no older build helps a GPU that the driver does not know.
    check_gpu(facts, gpu, findings);
    check_runtimes(facts, *gpu.driver, &gpu, findings);
  }
}

}  // namespace cudalink
