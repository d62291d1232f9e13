#include "cudalink/machine/launch.hpp"

#include <algorithm>

#include "cudalink/inputs/context.hpp"
#include "cudalink/machine/driver_stack.hpp"
#include "cudalink/machine/probe.hpp"

namespace cudalink {
namespace {

using Reason = Launch::Reason;

bool is_foreign(const Input& input) {
  return input.binary->type() == FileType::pe || input.binary->type() == FileType::macho;
}

std::optional<Reason> why_files_need_no_driver(const Request& request, const std::vector<Input>& inputs,
                                               bool uses_cuda) {
  if (request.leaves_this_machine_out()) return Reason::this_machine_left_out;
  if (!inputs.empty() && std::ranges::all_of(inputs, is_foreign)) return Reason::foreign_files;
  if (request.needs_gpu) return std::nullopt;
  if (inputs.empty()) return Reason::nothing_inspected;
  if (!uses_cuda) return Reason::no_cuda_used;
  return std::nullopt;
}

// With these options the driver is still asked for its GPUs.
std::optional<Reason> why_no_kernel_is_launched(const Request& request) {
  if (!request.driver.empty()) return Reason::driver_described;
  if (request.no_launch && !request.leaves_this_machine_out()) return Reason::not_wanted;
  return std::nullopt;
}

bool has_no_gpu(const StepResult& start) {
  return start.status == StepResult::Status::no_library || start.has_code(driver_code::stub) ||
         start.has_code(driver_code::no_device);
}

bool has_failed(const ProbedDevice& device) {
  const bool jit_fails = device.jit.failed() && !device.jit.jit_is_unavailable();
  return device.sass.failed() || jit_fails || (!device.sass.passed() && !device.jit.passed());
}

Launch outcome_of(const ProbeResult& probe) {
  using enum Launch::Status;
  if (!probe.start.passed())
    return {has_no_gpu(probe.start) ? skipped : failed, Reason::did_not_start, probe};
  const auto device = std::ranges::find_if(probe.devices, has_failed);
  if (device == probe.devices.end()) return {passed, Reason::kernel_ran, probe};
  return {failed, Reason::device_failed, probe, static_cast<std::size_t>(device - probe.devices.begin())};
}

}  // namespace

std::string_view status_name(Launch::Status status) {
  constexpr std::string_view names[] = {"passed", "failed", "skipped"};
  return names[static_cast<int>(status)];
}

Launch test_launch(const Context& context, const std::vector<Input>& inputs, const Kernels& kernels,
                   const DriverStack& stack) {
  const Request& request = context.request;
  if (!request.gpus.empty()) return {.reason = Reason::gpus_described};
  if (!request.root.empty()) return {.reason = Reason::root_described};

  const std::optional<Reason> no_kernel = why_no_kernel_is_launched(request);
  const bool uses_cuda = !stack.libraries.empty() || !stack.without_driver.empty() || !kernels.files.empty();
  if (const auto no_driver = why_files_need_no_driver(request, inputs, uses_cuda))
    return {.reason = no_kernel.value_or(*no_driver)};

  const ProbeResult probe =
      probe_driver(context.toolkits, {!no_kernel, std::chrono::seconds(request.launch_timeout)});
  if (no_kernel) return {.reason = *no_kernel, .probe = probe};
  return outcome_of(probe);
}

}  // namespace cudalink
