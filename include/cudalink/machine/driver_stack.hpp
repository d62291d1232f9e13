#pragma once

#include "cudalink/kernels/kernel_files.hpp"
#include "cudalink/resolve/copies.hpp"

namespace cudalink {

class Loader;

// The libcuda.so.1 that a scanned file would get.
struct DriverLibrary {
  enum class Kind { driver, stub, compat };

  Kind kind = Kind::driver;
  std::string real_path;
  Candidate file;
  std::optional<Version> release;
  // `better` is the host's own driver library, further along the search; its path is empty if there is none.
  Shadow shadow;
};

// What the files of the judged machine say of its driver, without loading it.
struct DriverStack {
  std::vector<DriverLibrary> libraries;
  // The files that would look for libcuda.so.1 and find none.
  Strings without_driver;
  std::optional<Version> kernel_module;
  Strings pci_gpus;    // bus addresses of NVIDIA's cards
  Strings gpu_models;  // as the kernel module names them
  bool has_device_nodes = false;
  bool in_container = false;
  bool in_wsl = false;
  bool wsl_has_driver = false;
  // The value of CUDA_VISIBLE_DEVICES, if it hides every GPU.
  std::optional<std::string> hiding_devices;
};

// Opens the driver in each process that holds kernels and has not asked for it yet, as a linked-in runtime
// would.
Loads with_driver_opened(Loads loads, const Kernels& kernels);
DriverStack find_driver_stack(Context& context, const std::vector<Load>& loads);
// A process that does nothing but open the driver, as the launch test's does.
Load driver_only_load(Context& context, Loader& loader);

}  // namespace cudalink
