#pragma once

#include "cudalink/kernels/coverage.hpp"

namespace cudalink {

// Something that needs a driver of some age.
struct DriverFloor {
  enum class Kind { gpu, runtime, zstd, image };

  Kind kind = Kind::gpu;
  std::string file;
  Version runtime;
  DeviceImage image;
};

// The oldest driver on which the files do on a GPU all that they would on the newest.
struct LowestDriver {
  enum class Status { found, none, unknown };
  enum class Reason {
    floor,
    no_kernel_fits,    // of the floor's file, whatever the driver
    past_last_branch,  // the floor is newer than the GPU's last driver
    gpu_not_in_tables,
    floor_not_in_tables,  // its CUDA release is newer than they are
    no_driver_in_tables   // none of theirs is known to run the floor's image
  };

  Reason reason = Reason::floor;
  DriverFloor floor;
  std::optional<Driver> needed;  // by the floor

  Status status() const;
  std::optional<Driver> driver() const { return reason == Reason::floor ? needed : std::nullopt; }
};

std::string_view status_name(LowestDriver::Status status);

// One for each GPU, or none if the files hold neither kernels nor a CUDA runtime.
std::vector<LowestDriver> find_lowest_drivers(const Kernels& kernels, const CoverageTable& coverage,
                                              const std::vector<Gpu>& gpus, const Toolkits& toolkits);

}  // namespace cudalink
