#include "../driver_state.hpp"

namespace cudalink {
namespace {

Finding failure(const Facts& facts, const std::string& what, const StepResult& result) {
  const bool has_code = result.status == StepResult::Status::driver_error;
  Finding finding{.rule = "launch-failed",
                  .confidence = Confidence::confirmed,
                  .file = facts.launch.probe->library,
                  .message = fmt("{}: {}", what, result.describe(facts.rules)),

                  .fixes = {{has_code ? driver_error(facts.rules, result.code).remedy
                                      : "check that nvidia-smi answers, and look for Xid errors in the "
                                        "kernel log (dmesg); a reboot resets the GPU"}}};
  if (!finding.file.empty()) finding.evidence.push_back({"driver library", finding.file});
  if (const std::string name = driver_error(facts.rules, result.code).name; has_code && !name.empty())
    finding.evidence.push_back({"error", name});
  if (result.status == StepResult::Status::timed_out)
    finding.fixes.push_back({"if it is only slow, allow more time with --launch-timeout"});
  return finding;
}

bool has_own_rule(const StepResult& start) {
  using namespace driver_code;
  return start.status == StepResult::Status::no_library || start.has_code(stub) ||
         start.has_code(no_device) || start.has_code(module_mismatch) || start.has_code(compat_unsupported);
}

}  // namespace

void check_launch_failed(const Facts& facts, Findings& findings) {
  const auto& probe = facts.launch.probe;
  if (!probe) return;
  if (probe->start.failed() && !has_own_rule(probe->start)) {
    Finding& finding = findings.emplace_back(failure(facts, "the driver did not start", probe->start));
    // It was asked only for its list of GPUs.
    if (facts.launch.status == Launch::Status::skipped) finding.severity = Severity::warning;
  }
  for (const ProbedDevice& device : probe->devices) {
    const std::string gpu = fmt("GPU {}, {}", *device.gpu.device, device.gpu.label());
    if (device.sass.failed()) {
      findings.push_back(failure(facts, "the test kernel failed on " + gpu, device.sass));
    } else if (device.jit.failed() && !device.jit.jit_is_unavailable()) {
      findings.push_back(failure(facts, "the test kernel, compiled from PTX, failed on " + gpu, device.jit));
    }
  }
  for (const OwnLoad& own : facts.launch.own) {
    if (!own.result.failed() || own.disagrees() || !is_usable(own.predicted)) continue;
    Finding& finding = findings.emplace_back(
        failure(facts, fmt("the driver could not load a fatbin of {}", own.file), own.result));
    finding.severity = Severity::warning;
    finding.file = finding.cause = own.file;
  }
}

}  // namespace cudalink
