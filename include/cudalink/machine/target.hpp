#pragma once

#include "cudalink/kernels/coverage.hpp"
#include "cudalink/machine/probe.hpp"

namespace cudalink {

// The oldest driver on which the files do on a GPU all that they would on the newest.
struct LowestDriver {
  enum class Status { found, none, unknown };

  Status status = Status::found;
  std::optional<Driver> driver;  // set if it was found
  std::string reason;            // what sets it: "PTX 8.8 in libops.so"
};

// The GPUs and driver to judge for.
struct Target {
  std::vector<Gpu> gpus;
  std::optional<Driver> driver;
  // --gpu or --driver describes it, so what this machine has says nothing.
  bool described = false;
  // One for each GPU, or none if the files hold neither kernels nor a CUDA runtime.
  std::vector<LowestDriver> lowest_drivers;
};

// One of the scanned files' own fatbins, as the driver took it.
struct OwnLoad {
  std::string file;
  std::size_t gpu = 0;
  std::string images;  // "sm_80, compute_80"
  Fit predicted = Fit::none;
  StepResult result;

  // The driver refused for lack of an image what was predicted to load, or loaded what was not.
  bool disagrees() const;
};

struct Launch {
  enum class Status { passed, failed, skipped };

  Status status = Status::skipped;
  std::string reason;
  std::optional<ProbeResult> probe;  // set if the driver was asked
  std::vector<OwnLoad> own;
};

std::string_view status_name(Launch::Status status);
std::string_view status_name(LowestDriver::Status status);

std::vector<LowestDriver> find_lowest_drivers(const KernelFacts& kernels, const std::vector<Gpu>& gpus,
                                              const Toolkits& toolkits);

// Reads --gpu and --driver. Throws if they are not valid.
Target described_target(const Context& context);
// Asks this machine's driver as far as the request allows, and fills in the target's local GPUs. A reason to
// skip keeps the driver out of it altogether.
Launch test_launch(const Context& context, Target& target, const std::string& reason_to_skip);
// Has the driver load one fatbin for each set of images in the scanned files and their backends.
void load_own_fatbins(const Context& context, const Target& target, const std::vector<KernelFile>& files,
                      Launch& launch);

}  // namespace cudalink
