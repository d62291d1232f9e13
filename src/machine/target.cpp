#include "cudalink/machine/target.hpp"

#include <algorithm>

namespace cudalink {
namespace {

void apply_jit_variables(const Environment& environment, Gpu& gpu) {
  const auto is_set = [&](const char* specific, const char* general) {
    return environment.find(specific).value_or(environment.value(general)) == "1";
  };
  if (is_set("CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT")) gpu.uses_sass = false;
  if (is_set("CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT")) gpu.can_jit = false;
}

bool has_no_gpu(const StepResult& start) {
  return start.status == StepResult::Status::no_library || start.has_code(driver_code::stub) ||
         start.has_code(driver_code::no_device);
}

void conclude(const Rules& rules, Launch& launch) {
  const ProbeResult& probe = *launch.probe;
  if (!probe.start.passed()) {
    launch.status = has_no_gpu(probe.start) ? Launch::Status::skipped : Launch::Status::failed;
    launch.reason = probe.start.status == StepResult::Status::no_library ? "no usable NVIDIA driver"
                                                                         : probe.start.describe(rules);
    return;
  }
  for (const ProbedDevice& device : probe.devices) {
    const bool jit_fails = device.jit.failed() && !device.jit.jit_is_unavailable();
    if (device.sass.failed() || jit_fails || (!device.sass.passed() && !device.jit.passed())) {
      launch.status = Launch::Status::failed;
      launch.reason = fmt("{}: {}", device.gpu.label(),
                          (device.sass.failed() ? device.sass : device.jit).describe(rules));
      return;
    }
  }
  launch.status = Launch::Status::passed;
  launch.reason = fmt("a kernel ran and gave the right values on {}", count_of(probe.devices.size(), "GPU"));
}

}  // namespace

std::string_view status_name(Launch::Status status) {
  constexpr std::string_view names[] = {"passed", "failed", "skipped"};
  return names[static_cast<int>(status)];
}

Target described_target(const Context& context) {
  const Request& request = context.request;
  Target target{.described = !request.gpus.empty() || !request.driver.empty()};
  if (!request.driver.empty()) target.driver = context.toolkits.parse_driver(request.driver);
  if (!request.gpus.empty())
    target.gpus = parse_gpu_list(join(request.gpus, ","), context.rules, context.toolkits);
  for (Gpu& gpu : target.gpus) {
    if (!gpu.driver) gpu.driver = target.driver;
    apply_jit_variables(context.environment, gpu);
  }
  return target;
}

Launch test_launch(const Context& context, Target& target, const std::string& reason_to_skip) {
  const Request& request = context.request;
  if (!request.gpus.empty()) return {.reason = "--gpu describes another machine"};
  if (!request.root.empty()) return {.reason = "--root describes another machine"};
  Launch launch{.reason = !request.driver.empty() ? "--driver describes another machine"
                          : request.no_launch     ? "--no-launch was given"
                                                  : reason_to_skip};
  if (!reason_to_skip.empty()) return launch;

  const bool launches = launch.reason.empty();
  launch.probe = probe_driver(context.toolkits, {launches, std::chrono::seconds(request.launch_timeout)});
  if (launches) conclude(context.rules, launch);
  // A driver without a GPU is a leftover on a build machine, and not what the files will meet.
  if (!target.driver && !launch.probe->devices.empty()) target.driver = launch.probe->driver;
  for (const ProbedDevice& device : launch.probe->devices) {
    Gpu& gpu = target.gpus.emplace_back(device.gpu);
    gpu.driver = target.driver;
    gpu.can_jit = !device.jit.jit_is_unavailable();
    apply_jit_variables(context.environment, gpu);
  }
  return launch;
}

}  // namespace cudalink
