#include "../../fixes/search_path.hpp"
#include "../driver_state.hpp"

namespace cudalink {
namespace {

void add_machine(const Facts& facts, Finding& finding) {
  const DriverStack& stack = facts.driver_stack;
  if (stack.in_wsl) {
    finding.evidence.push_back(
        {"this machine", "is WSL, where the driver comes from Windows, in /usr/lib/wsl/lib"});
    finding.fixes.push_back(
        stack.wsl_has_driver
            ? fix_by_library_path(facts, "/usr/lib/wsl/lib")
            : Fix{"install NVIDIA's driver in Windows, not inside WSL, and restart WSL from PowerShell",
                  "wsl --shutdown"});
  }
  if (stack.in_container && !stack.wsl_has_driver) {
    finding.evidence.push_back({"this machine", "is a container that was started without a GPU"});
    finding.fixes.push_back(fix_by_passing_gpus());
  }
  if (stack.kernel_module) {
    finding.evidence.push_back({"kernel module", stack.kernel_module->text() + " is loaded"});
    if (finding.fixes.empty())
      finding.fixes.push_back(
          {fmt("install the libraries of driver {}, then run ldconfig", stack.kernel_module->text())});
  } else if (!stack.pci_gpus.empty()) {
    finding.message += ", although this machine has an NVIDIA card";
    finding.evidence.push_back({"on the PCI bus", join(stack.pci_gpus, ", ")});
    finding.fixes.push_back(
        {"install your distribution's NVIDIA driver package, then reboot. The CUDA toolkit is not the "
         "driver"});
  }
  if (finding.fixes.empty()) finding.fixes.push_back({"on a machine with an NVIDIA GPU, install the driver"});
}

}  // namespace

void check_driver_missing(const Facts& facts, Findings& findings) {
  Strings names;
  Strings cannot_load;
  for (const Miss& miss : facts.misses) {
    const Library& library = miss.library();
    if (library.state != Library::State::not_found || !traits_of(facts.rules, library.name).driver) continue;
    if (miss.stage.run_time == nullptr) add_once(cannot_load, miss.load->shown(miss.requester()));
    if (miss.stage.run_time == nullptr || !facts.target.described) add_once(names, library.name);
  }
  const auto& probe = facts.launch.probe;
  const bool probe_found_none =
      probe && probe->start.status == StepResult::Status::no_library && !facts.target.described;
  if (names.empty() && !probe_found_none) return;
  Finding finding{.rule = "driver-missing",
                  .severity = severity_without_gpu(facts, Severity::note),
                  .file = cannot_load.empty() ? "libcuda.so.1" : cannot_load.front(),
                  .message = names.empty() ? probe->start.describe(facts.rules)
                                           : fmt("no NVIDIA driver: {} cannot be found", join(names, ", "))};
  if (!cannot_load.empty())
    finding.evidence.push_back({"will not load", join_first(cannot_load, 4) + ", until it is installed"});
  add_machine(facts, finding);
  if (finding.severity == Severity::note && facts.driver_stack.pci_gpus.empty())
    finding.message += ", which is normal on a build machine";
  findings.push_back(std::move(finding));
}

}  // namespace cudalink
