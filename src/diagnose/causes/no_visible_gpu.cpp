#include "../driver_state.hpp"

namespace cudalink {
namespace {

void check_retired_gpus(const Facts& facts, Findings& findings) {
  for (const Gpu& gpu : facts.target.gpus) {
    const Architecture* known = facts.context.toolkits.architecture(gpu.sm);
    if (known == nullptr || !known->last_driver || !gpu.driver || !gpu.driver->release) continue;
    if (gpu.driver->release->major_part() <= known->last_driver->major_part()) continue;
    findings.push_back(
        {.rule = "no-visible-gpu",
         .confidence = Confidence::inferred,
         .message = fmt("driver {} no longer supports {}", gpu.driver->label(), gpu.label()),
         .evidence = {{"last branch", fmt("{} for {} GPUs", known->last_driver->text(), known->generation)}},
         .fixes = {{fmt("install a driver of the {} branch", known->last_driver->text())}}});
  }
}

}  // namespace

void check_no_visible_gpu(const Facts& facts, Findings& findings) {
  if (facts.target.described) return check_retired_gpus(facts, findings);
  const DriverStack& stack = facts.driver_stack;
  const bool confirmed = driver_start_gave(facts, driver_code::no_device);
  const bool has_driver = confirmed || !stack.libraries.empty() || stack.kernel_module;
  const bool gpu_not_passed_in = stack.in_container && !stack.has_device_nodes && !facts.launch.probe;
  const bool lacks_module =
      !stack.kernel_module && !stack.pci_gpus.empty() && !stack.has_device_nodes && !facts.launch.probe;
  Finding finding{.rule = "no-visible-gpu",
                  .severity = severity_without_gpu(facts, Severity::note),
                  .confidence = confirmed ? Confidence::confirmed : Confidence::proven,
                  .file = stack.libraries.empty() ? "libcuda.so.1" : stack.libraries.front().file.path};
  if (stack.hiding_devices) {
    finding.severity = has_driver ? severity_without_gpu(facts, Severity::warning) : Severity::note;
    finding.message = fmt("CUDA_VISIBLE_DEVICES=\"{}\" hides every GPU", *stack.hiding_devices);
    finding.evidence = {{"why", "the list ends at its first item that names no GPU"}};
    finding.fixes = {{"show them all", "unset CUDA_VISIBLE_DEVICES"}};
  } else if (confirmed || ((gpu_not_passed_in || lacks_module) && !stack.libraries.empty())) {
    finding.message = "the driver's library is installed, but it sees no GPU";
    if (confirmed)
      finding.evidence.push_back({"the driver", facts.launch.probe->start.describe(facts.rules)});
    if (stack.in_container && !stack.has_device_nodes) {
      finding.evidence.push_back({"this machine", "is a container that was started without a GPU"});
      finding.fixes.push_back(fix_by_passing_gpus());
    }
    if (!stack.kernel_module && !stack.pci_gpus.empty()) {
      finding.evidence.push_back(
          {"on the PCI bus", join(stack.pci_gpus, ", ") + ", but the nvidia kernel module is not loaded"});
      finding.fixes.push_back(
          {"load the module; if that fails, dmesg says why (Secure Boot refuses unsigned ones)",
           "sudo modprobe nvidia"});
    }
    finding.fixes.push_back({driver_error(facts.rules, driver_code::no_device).remedy});
  } else {
    return;
  }
  findings.push_back(std::move(finding));
}

}  // namespace cudalink
