#pragma once

// GPUs by name, as people, nvidia-smi, lspci and cloud providers spell them.

#include "cudalink/kernels/gpu.hpp"

namespace cudalink {

// "NVIDIA GeForce RTX 3090 Ti 24GB" is the model "3090ti" of the series "geforce" and "rtx".
struct SpeltName {
  explicit SpeltName(std::string_view text);

  std::string model;
  Strings series;  // sorted
};

class GpuNames {
 public:
  explicit GpuNames(const Rules& rules);

  // The GPUs that the text can mean, one for each compute capability.
  std::vector<Gpu> find(std::string_view text) const;
  // The names that it was most likely a slip for.
  Strings similar(std::string_view text) const;

 private:
  struct Entry {
    SpeltName spelt;
    Gpu gpu;
  };

  std::vector<Entry> entries_;
};

}  // namespace cudalink
