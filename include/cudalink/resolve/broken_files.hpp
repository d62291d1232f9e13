// The native files that a RECORD lists, and that have gone, are cut off or cannot be read.
#pragma once

#include "cudalink/resolve/gpu_packages.hpp"

namespace cudalink {

struct BrokenFile {
  std::string path;
  const Distribution* owner = nullptr;
  std::optional<Error> damage;  // empty if it has gone
  std::optional<std::uint64_t> recorded_size;
  std::uint64_t size = 0;
  // It is its package's largest, or every import of the package opens it.
  bool is_needed = false;
  // Its package shows that it is for the GPU, or requires a framework.
  bool bears_on_gpu = false;
};

std::vector<BrokenFile> find_broken_files(const PythonHost& host, const GpuPackages& packages);

// With a row for each package that may have lost its CUDA code with those files.
GpuPackages with_broken_packages(GpuPackages packages, const std::vector<BrokenFile>& files);

}  // namespace cudalink
