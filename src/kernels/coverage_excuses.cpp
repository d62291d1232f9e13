// Healthy packages hold kernels that a given GPU cannot run. This tells those from the ones that it needs.

#include "coverage_excuses.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

using Status = Coverage::Status;

bool another_variant_fits(const Kernels& kernels, const CoverageTable& table, const KernelFile& file,
                          std::size_t column) {
  for (std::size_t row = 0; row < table.size(); ++row) {
    const KernelFile& other = kernels.files[row];
    const bool is_same_set = other.traits == file.traits && folder_of(other.path) == folder_of(file.path);
    if (is_same_set && table[row][column].status < Status::partial) return true;
  }
  return false;
}

// A module made for "a" or "f" targets alone, in a package that has kernels for each GPU elsewhere.
bool is_for_other_gpus(const Kernels& kernels, const Loads& loads, const CoverageTable& table,
                       std::size_t row) {
  const KernelFile& file = kernels.files[row];
  if (file.backend_of != nullptr || std::ranges::none_of(file.fatbins(), is_arch_specific)) return false;
  const auto holder = std::ranges::find_if(loads, [&](const Load& load) {
    const auto is_the_file = [&](std::size_t index) { return load.library(index).binary == file.binary; };
    return (load.framework != nullptr || load.extension != nullptr) &&
           std::ranges::any_of(load.loaded(), is_the_file);
  });
  if (holder == loads.end() || holder->extension == nullptr) return false;

  for (std::size_t column = 0; column < table[row].size(); ++column) {
    const auto serves = [&](const Load& other) {
      const KernelFile* sibling =
          other.extension == holder->extension ? kernels.find(other.input.binary) : nullptr;
      return sibling != nullptr && table[kernels.index_of(*sibling)][column].usable > 0;
    };
    if (std::ranges::none_of(loads, serves)) return false;
  }
  return true;
}

}  // namespace

Coverage::Excuse excuse_for_loss(const Kernels& kernels, const Loads& loads, const CoverageTable& table,
                                 std::size_t file, std::size_t column, const Gpu& gpu) {
  using enum Coverage::Excuse;
  const KernelFile& kernel_file = kernels.files[file];
  const Coverage& coverage = table[file][column];
  if (coverage.status < Status::partial) return none;
  if (kernel_file.role == Role::Kind::data) return unused;
  if (kernel_file.traits->nvidia && coverage.status != Status::none) return partial_by_design;
  if (coverage.status == Status::partial && coverage.loses_only_specific) return partial_by_design;
  if (kernel_file.is_idle_on(gpu) && !kernel_file.was_named) return idle;
  if (kernel_file.role == Role::Kind::variant && another_variant_fits(kernels, table, kernel_file, column))
    return other_variant;
  const bool lacks_images = coverage.obstacle.fit == Fit::none || coverage.obstacle.fit == Fit::ptx_too_new;
  if (coverage.status != Status::partial && lacks_images && is_for_other_gpus(kernels, loads, table, file))
    return other_module;
  return none;
}

}  // namespace cudalink
