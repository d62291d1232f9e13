// Holds the predictions to the real driver: it loads a sample of the scanned files' fatbins, and runs none.

#include <algorithm>
#include <set>

#include "cudalink/formats/store.hpp"
#include "cudalink/inputs/context.hpp"
#include "cudalink/kernels/device_code.hpp"
#include "cudalink/machine/launch.hpp"
#include "cudalink/machine/probe.hpp"

namespace cudalink {
namespace {

std::string image_set(const Fatbin& fatbin) {
  std::set<std::string> names;
  for (const DeviceImage& image : fatbin.images) names.insert(image.name());
  return join({names.begin(), names.end()}, ", ");
}

// For each set of images, the smallest fatbin that has kernels: the driver may have to compile it.
std::map<std::string, std::size_t> samples_of(const DeviceCode& code) {
  std::map<std::string, std::vector<std::size_t>> by_images;
  for (std::size_t i = 0; i < code.fatbins().size(); ++i) {
    if (!code.fatbins()[i].relocatable) by_images[image_set(code.fatbins()[i])].push_back(i);
  }
  std::map<std::string, std::size_t> samples;
  for (auto& [images, fatbins] : by_images) {
    std::ranges::stable_sort(fatbins, {}, [&](std::size_t fatbin) { return code.fatbins()[fatbin].size; });
    const auto sample =
        std::ranges::find_if(fatbins, [&](std::size_t fatbin) { return code.has_kernels(fatbin); });
    if (sample != fatbins.end()) samples[images] = *sample;
  }
  return samples;
}

}  // namespace

bool OwnLoad::disagrees() const {
  if (predicted == Fit::unknown) return false;
  if (result.passed()) return !is_usable(predicted);
  return is_usable(predicted) && result.status == StepResult::Status::driver_error && result.code >= 200 &&
         result.code <= 300;
}

std::vector<OwnLoad> load_own_fatbins(const Context& context, const std::vector<Gpu>& gpus,
                                      const Kernels& kernels, const CoverageTable& coverage) {
  std::vector<OwnLoad> own;
  std::vector<FatbinLoad> loads;
  std::set<int> capabilities;
  for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    if (!capabilities.insert(gpus[gpu].sm).second) continue;
    for (const KernelFile& file : kernels.files) {
      const Binary& binary = *file.binary;
      const bool is_foreign = binary.type() == FileType::pe || binary.type() == FileType::macho;
      if (is_foreign || !file.is_needed()) continue;
      for (const auto& [images, index] : samples_of(*file.code)) {
        const Fatbin& fatbin = file.fatbins()[index];
        // Read from disk, a linked fatbin lacks the list of inputs that the program gives the driver for a
        // new link.
        const Fit predicted = judge(fatbin, gpus[gpu], context.toolkits).fit;
        if (predicted != coverage[kernels.index_of(file)][gpu].fits[index].fit) continue;
        own.push_back({file.shown, gpu, images, predicted});
        loads.push_back({*gpus[gpu].device, [&binary, &fatbin] {
                           return binary.contents().open()->read(fatbin.offset, fatbin.size, "a fatbin");
                         }});
      }
    }
  }
  if (loads.empty()) return own;
  const std::vector<StepResult> results =
      load_fatbins(loads, std::chrono::seconds(context.request.launch_timeout));
  for (std::size_t i = 0; i < results.size(); ++i) own[i].result = results[i];
  return own;
}

}  // namespace cudalink
