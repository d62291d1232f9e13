#pragma once

#include "cudalink/kernels/compatibility.hpp"
#include "cudalink/kernels/device_code.hpp"
#include "cudalink/resolve/load.hpp"

namespace cudalink {

// How one file's kernels fare on one GPU.
struct Coverage {
  enum class Status { native, jit, partial, none, unknown };

  Status status = Status::native;
  std::size_t usable = 0;
  std::vector<FatbinFit> fits;  // one for each fatbin
  // The obstacle that is easiest to remove, among those of the fatbins that are lost.
  FatbinFit obstacle;
  // A fatbin with kernels that is lost, or else one whose fate is unknown.
  std::size_t sample = 0;
  // Only fatbins built for "a" or "f" targets alone are lost, which their host must choose by GPU anyway.
  bool loses_only_specific = false;
  // Demangled, from the first fatbins that are lost. Not read for NVIDIA's libraries.
  Strings lost_kernels;
};

std::string_view status_name(Coverage::Status status);

// A scanned file, or a library that one loads, that holds kernels.
struct KernelFile {
  std::string shown;
  std::string path;
  DeviceCode code;
  bool scanned = false;
  const Layout* backend_of = nullptr;
  const LibraryTraits* traits = nullptr;
  std::vector<Coverage> coverage;  // one for each GPU of the target

  DriverPlatform platform() const;
  // A library for a feature that the GPU lacks.
  bool is_idle_on(const Gpu& gpu) const;
};

// A CUDA runtime that is loaded or linked in.
struct Runtime {
  std::string file;
  Version version;
  bool linked_in = false;  // told by the toolkit of the file's device code
  DriverPlatform platform = DriverPlatform::posix;
};

struct KernelFacts {
  std::vector<KernelFile> files;
  std::vector<Runtime> runtimes;

  const KernelFile* find(const Binary* binary) const;
};

// Adds what is damaged to `inputs.problems` if it was scanned, or else to `damaged_libraries`.
KernelFacts find_kernels(Context& context, Inputs& inputs, const std::vector<Load>& loads,
                         std::vector<FileProblem>& damaged_libraries);
Coverage judge_coverage(const KernelFile& file, const Gpu& gpu, const Toolkits& toolkits);

}  // namespace cudalink
