#include "cudalink/diagnose/driver_needs.hpp"
#include <algorithm>

namespace cudalink {

std::optional<Version> driver_to_install(const Analysis& analysis, std::size_t gpu,
                                         const std::optional<Version>& needed) {
  const std::vector<LowestDriver>& lowest_drivers = analysis.fit->lowest_drivers;
  if (!needed || lowest_drivers.empty()) return needed;
  const std::optional<Driver> lowest = lowest_drivers[gpu].driver();
  return lowest ? std::max(needed, lowest->release) : needed;
}

std::optional<Version> driver_for_obstacle(const Analysis& analysis, const KernelFile& file,
                                           std::size_t gpu) {
  const FatbinFit& obstacle = analysis.fit->coverage_of(file)[gpu].obstacle;
  std::optional<Version> cuda = first_cuda_with_zstd();
  if (obstacle.fit == Fit::ptx_too_new)
    cuda = analysis.toolkits.first_cuda_for_ptx(obstacle.image->isa_version());
  if (!cuda) return std::nullopt;
  return driver_to_install(analysis, gpu, analysis.toolkits.driver_for(*cuda, file.platform()));
}

std::vector<const Runtime*> runtimes_too_new_for(const Analysis& analysis, const Driver& driver) {
  std::vector<const Runtime*> runtimes;
  for (const Runtime& runtime : analysis.fit->kernels.runtimes) {
    if (!analysis.toolkits.runs(driver, runtime.version, runtime.platform)) runtimes.push_back(&runtime);
  }
  std::ranges::stable_sort(runtimes, std::greater(), [](const Runtime* runtime) {
    return std::tuple(runtime->version.major_part(), !runtime->linked_in, runtime->version);
  });
  return runtimes;
}

}  // namespace cudalink
