// A file or package that should hold kernels holds none.

#include <algorithm>

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {
namespace {

// Whether the file has kernels, or lacks them for a cause that another rule names or for none at all.
bool is_accounted_for(const Analysis& analysis, const Input& input) {
  const Kernels& kernels = analysis.fit->kernels;
  if (kernels.find(input.binary) != nullptr) return true;
  const auto load =
      std::ranges::find(analysis.loads, input.binary, [](const Load& each) { return each.input.binary; });
  if (load == analysis.loads.end()) return false;

  const auto has_kernels = [&](std::size_t index) {
    return kernels.find(load->library(index).binary) != nullptr;
  };
  const auto may_hide_kernels = [&](std::size_t index) {
    return load->library(index).is_missing() && !traits_of(analysis.rules, load->library(index).name).driver;
  };
  const auto explains = [&](const Backend& backend) {
    return backend.load == &*load && (backend.state != Backend::State::loaded || backend.scanned_is_part);
  };
  return framework_of_part(analysis.rules, input.path) != nullptr ||
         std::ranges::any_of(load->loaded(), has_kernels) ||
         std::ranges::any_of(load->opening().closure, may_hide_kernels) ||
         std::ranges::any_of(analysis.links->backends, explains);
}

void add_cpu_extensions(const PythonStack& python, Cases& cases) {
  for (const CpuExtension& found : python.cpu_extensions) {
    for (const std::string& file : found.files) {
      cases.push_back({.rule = RuleId::no_device_code,
                       .confidence = Confidence::inferred,
                       .subject = {.file = file, .package = found.extension->name},
                       .cause = {found.extension->name},
                       .problem = ExtensionWithoutKernels{&found}});
    }
  }
}

}  // namespace

void check_no_device_code(const Analysis& analysis, Cases& cases) {
  if (analysis.python) add_cpu_extensions(*analysis.python, cases);
  if (!analysis.request.require_cuda || !analysis.fit) return;

  // Not every file of a folder is meant to use CUDA, but one must be.
  std::map<std::string, bool> accounted_for;
  for (const Input& input : analysis.inputs) {
    bool& any = accounted_for[input.was_named() ? input.shown : input.container];
    any = any || is_accounted_for(analysis, input);
  }
  for (const auto& [path, any] : accounted_for) {
    if (!any)
      cases.push_back({.rule = RuleId::no_device_code,
                       .subject = {.file = path},
                       .cause = {.path = path},
                       .problem = NoKernels{}});
  }
}

}  // namespace cudalink
