// The GPU, each CUDA runtime and each fatbin put a floor under the driver. The highest floor is the answer.

#include <algorithm>
#include <numeric>

#include "cudalink/base/path.hpp"
#include "cudalink/machine/target.hpp"

namespace cudalink {
namespace {

using Indexes = std::vector<std::size_t>;
using Status = LowestDriver::Status;

bool a_newer_driver_may_help(Fit fit) { return fit >= Fit::unknown && fit <= Fit::ptx_too_new; }

std::string describe_obstacle(const KernelFile& file, const FatbinFit& obstacle) {
  const DeviceImage& image = *obstacle.image;
  return fmt("{} in {}",
             obstacle.fit == Fit::needs_zstd_driver ? "zstd compression"
             : image.kind == DeviceImage::Kind::ptx ? "PTX " + image.isa_version().text()
                                                    : image.name(),
             base_name(file.shown));
}

class DriverSearch {
 public:
  DriverSearch(const KernelFacts& kernels, Gpu gpu, const Toolkits& toolkits)
      : kernels_(kernels),
        gpu_(std::move(gpu)),
        toolkits_(toolkits),
        platform_(kernels.runtimes.empty() ? kernels.files.front().platform()
                                           : kernels.runtimes.front().platform) {
    gpu_.driver.reset();
  }

  LowestDriver find() {
    const Architecture* architecture = toolkits_.architecture(gpu_.sm);
    if (architecture == nullptr)
      return {Status::unknown, {}, fmt("{} is not in cudalink's tables", gpu_.label())};
    raise(toolkits_.driver_for(architecture->first_cuda, platform_), "the GPU itself");
    for (const Runtime& runtime : kernels_.runtimes) {
      raise(toolkits_.driver_for_runtime(runtime.version, platform_),
            fmt("the CUDA {} runtime of {}", runtime.version.major_part(), base_name(runtime.file)));
    }
    if (!gpu_.driver) return {Status::unknown, {}, doubt_};
    for (const KernelFile& file : kernels_.files) {
      if (file.is_idle_on(gpu_)) continue;
      // A package picks one such variant to suit the driver.
      if (!file.traits->alternatives && !raise_for(file) && (file.scanned || file.backend_of != nullptr))
        return {Status::none, {}, fmt("no kernel of {} fits, whatever the driver", base_name(file.shown))};
    }
    if (!doubt_.empty()) return {Status::unknown, {}, doubt_};
    const auto& last = architecture->last_driver;
    if (last && gpu_.driver->release->major_part() > last->major_part()) {
      return {Status::none,
              {},
              fmt("{} needs {}, but {} is the last branch for {} GPUs", reason_, gpu_.driver->release->text(),
                  last->text(), architecture->generation)};
    }
    return {Status::found, gpu_.driver, reason_};
  }

 private:
  void raise(const std::optional<Version>& release, const std::string& reason) {
    if (!release) {
      doubt_ = reason + " is newer than cudalink's tables";
    } else if (!gpu_.driver || *release > *gpu_.driver->release) {
      gpu_.driver = toolkits_.parse_driver(release->text());
      reason_ = reason;
    }
  }

  // False if no driver runs any kernel of the file.
  bool raise_for(const KernelFile& file) {
    const DeviceCode& code = file.code;
    const auto fit_of = [&](std::size_t fatbin) { return judge(code.fatbins()[fatbin], gpu_, toolkits_); };
    Indexes usable;
    Indexes waiting(code.fatbins().size());
    std::ranges::iota(waiting, 0);
    for (;;) {
      std::erase_if(waiting, [&](std::size_t fatbin) {
        const Fit fit = fit_of(fatbin).fit;
        if (is_usable(fit)) usable.push_back(fatbin);
        return !a_newer_driver_may_help(fit);
      });
      // NVIDIA's libraries choose among their fatbins, so they need only some.
      if (file.traits->nvidia && code.any_has_kernels(usable)) return true;
      if (!code.any_has_kernels(waiting)) return code.any_has_kernels(usable);
      const auto has_kernels = [&](std::size_t fatbin) { return code.has_kernels(fatbin); };
      const std::string obstacle =
          describe_obstacle(file, fit_of(*std::ranges::find_if(waiting, has_kernels)));
      const auto next = toolkits_.next_after(*gpu_.driver, platform_);
      if (!next) {
        doubt_ = fmt("no driver in cudalink's tables is known to run {}", obstacle);
        return true;
      }
      gpu_.driver = next;
      reason_ = obstacle;
    }
  }

  const KernelFacts& kernels_;
  Gpu gpu_;  // with the lowest driver so far
  const Toolkits& toolkits_;
  DriverPlatform platform_;
  std::string reason_;
  std::string doubt_;
};

}  // namespace

std::string_view status_name(LowestDriver::Status status) {
  constexpr std::string_view names[] = {"found", "none", "unknown"};
  return names[static_cast<int>(status)];
}

std::vector<LowestDriver> find_lowest_drivers(const KernelFacts& kernels, const std::vector<Gpu>& gpus,
                                              const Toolkits& toolkits) {
  std::vector<LowestDriver> drivers;
  if (kernels.files.empty() && kernels.runtimes.empty()) return drivers;
  drivers.reserve(gpus.size());
  for (const Gpu& gpu : gpus) drivers.push_back(DriverSearch(kernels, gpu, toolkits).find());
  return drivers;
}

}  // namespace cudalink
