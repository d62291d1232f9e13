// The driver cannot compile PTX.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_jit_unavailable(const Analysis& analysis, Cases& cases) {
  const std::optional<ProbeResult>& probe = analysis.known_machine().launch.probe;
  if (!probe) return;
  for (const ProbedDevice& device : probe->devices) {
    if (!device.jit.jit_is_unavailable()) continue;
    const bool nothing_ran = device.sass.status == StepResult::Status::skipped;
    cases.push_back({.rule = RuleId::jit_unavailable,
                     .severity = nothing_ran ? Severity::error : Severity::warning,
                     .confidence = Confidence::confirmed,
                     .subject = {.file = probe->library, .gpus = {device.gpu.capability()}},
                     .problem = JitUnavailable{&device.jit}});
  }
}

}  // namespace cudalink
