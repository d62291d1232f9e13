#include <algorithm>

#include "../../fixes/installer.hpp"

namespace cudalink {
namespace {

// Whether the file has kernels, or lacks them for a cause that another rule names or for none at all.
bool is_accounted_for(const Facts& facts, const Input& input) {
  if (facts.kernels.find(input.binary) != nullptr) return true;
  const auto load =
      std::ranges::find(facts.loads, input.binary, [](const Load& each) { return each.input.binary; });
  if (load == facts.loads.end()) return false;
  const auto has_kernels = [&](std::size_t index) {
    return facts.kernels.find(load->library(index).binary) != nullptr;
  };
  const auto hides_some = [&](std::size_t index) {
    return load->library(index).is_missing() && !traits_of(facts.rules, load->library(index).name).driver;
  };
  const auto explains = [&](const Backend& backend) {
    return backend.load == &*load && (backend.state != Backend::State::loaded || backend.scanned_is_part);
  };
  return framework_of_part(facts.rules, input.path) != nullptr ||
         std::ranges::any_of(load->loaded(), has_kernels) ||
         std::ranges::any_of(load->record().steps[load->own_step].closure, hides_some) ||
         std::ranges::any_of(facts.backends, explains);
}

Finding built_without_cuda(const Facts& facts, const CpuExtension& found) {
  const Extension& extension = *found.extension;
  Finding finding{
      .rule = "no-device-code",
      .confidence = Confidence::inferred,
      .file = found.files.front(),
      .message = fmt("{} was built without CUDA, although {} has it", extension.label(),
                     extension.framework->label()),
      .evidence = {{"no kernels in", join_first(found.files, 3)},
                   {"usual cause",
                    extension.version.contains("+cpu")
                        ? "it is a +cpu wheel, from an index of CPU builds"
                        : "its setup.py saw no GPU or no nvcc, as in `docker build`, and chose the CPU"}},
      .fixes = fixes_by_matching_extension(facts, extension)};
  if (const std::string& error = found.message.empty() ? extension.row->symptom : found.message;
      !error.empty())
    finding.evidence.push_back({"at run time", fmt("\"{}\"", error)});
  return finding;
}

}  // namespace

void check_no_device_code(const Facts& facts, Findings& findings) {
  if (facts.python) {
    for (const CpuExtension& found : facts.python->cpu_extensions)
      findings.push_back(built_without_cuda(facts, found));
  }
  if (!facts.request.require_cuda) return;
  // Not every file of a folder is meant to use CUDA, but one must be.
  std::map<std::string, bool> accounted_for;
  for (const Input& input : facts.inputs.files) {
    bool& any = accounted_for[input.was_named() ? input.shown : input.container];
    any = any || is_accounted_for(facts, input);
  }
  for (const auto& [file, any] : accounted_for) {
    if (any) continue;
    findings.push_back({.rule = "no-device-code",
                        .file = file,
                        .message = fmt("{} neither holds nor loads any CUDA kernel", file),
                        .evidence = {{"expected by", "--require-cuda"}},
                        .fixes = {{"build it with its CUDA option on. A build that looks for a GPU finds "
                                   "none in a container; for a PyTorch extension, set",
                                   "export FORCE_CUDA=1"},
                                  {"if it keeps its fatbins outside the usual sections, scan with --deep"}}});
  }
}

}  // namespace cudalink
