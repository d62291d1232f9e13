#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_jit_unavailable(const Facts& facts, Findings& findings) {
  if (!facts.launch.probe) return;
  for (const ProbedDevice& device : facts.launch.probe->devices) {
    if (!device.jit.jit_is_unavailable()) continue;
    findings.push_back(
        {.rule = "jit-unavailable",
         .severity = device.sass.status == StepResult::Status::skipped ? Severity::error : Severity::warning,
         .confidence = Confidence::confirmed,
         .file = facts.launch.probe->library,
         .message = "the driver cannot compile PTX, so only kernels with SASS for the GPU can run",
         .evidence = {{"the driver", device.jit.describe(facts.rules)}},
         .fixes = {{driver_error(facts.rules, device.jit.code).remedy}}});
  }
}

}  // namespace cudalink
