// What to do about the driver, and about a launch test that failed.

#include "framework_builds.hpp"
#include "problems.hpp"
#include "search_path.hpp"

namespace cudalink {
namespace {

constexpr const char* wsl_driver_folder = "/usr/lib/wsl/lib";

Fix remedy_for(const Analysis& analysis, int code) {
  return advice(driver_error(analysis.rules, code).remedy, Changes::system);
}

Fix fix_by_passing_gpus() {
  return in_shell("start the container with the GPUs passed in; the host needs the NVIDIA Container Toolkit",
                  Changes::system, {Run{{"docker", "run", "--gpus", "all", "IMAGE"}}});
}

Fix fix_in_wsl(const Analysis& analysis) {
  if (analysis.known_machine().driver_stack.wsl_has_driver)
    return fix_by_library_path(analysis, wsl_driver_folder);
  return {"install NVIDIA's driver in Windows, not inside WSL, and restart WSL from PowerShell",
          Changes::system,
          Fix::Kind::powershell,
          {Run{{"wsl", "--shutdown"}}}};
}

// Takes the library off the search path, or else `otherwise`.
Fixes removal_or(const Analysis& analysis, const DriverLibrary& library, const std::string& otherwise) {
  Fixes fixes;
  if (auto removal = fix_by_removing(analysis, library.shadow)) fixes.push_back(*removal);
  fixes.push_back(advice(otherwise, Changes::system));
  return fixes;
}

}  // namespace

Fix fix_by_newer_driver(const std::optional<Version>& driver) {
  return advice(
      driver ? fmt("install NVIDIA driver {} or later", driver->text()) : "install the newest NVIDIA driver",
      Changes::system);
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const DriverMissing& /*problem*/) {
  const DriverStack& stack = analysis.known_machine().driver_stack;
  Fixes fixes;
  if (stack.in_wsl) fixes.push_back(fix_in_wsl(analysis));
  if (stack.in_container && !stack.wsl_has_driver) fixes.push_back(fix_by_passing_gpus());
  if (stack.kernel_module && fixes.empty())
    fixes.push_back(
        advice(fmt("install the libraries of driver {}, then run ldconfig", stack.kernel_module->text()),
               Changes::system));
  if (!stack.kernel_module && !stack.pci_gpus.empty())
    fixes.push_back(advice(
        "install your distribution's NVIDIA driver package, then reboot. The CUDA toolkit is not the driver",
        Changes::system));
  if (fixes.empty())
    fixes.push_back(advice("on a machine with an NVIDIA GPU, install the driver", Changes::system));
  return fixes;
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const DriverIsStub& problem) {
  if (problem.library == nullptr) return {remedy_for(analysis, driver_code::stub)};
  return removal_or(analysis, *problem.library,
                    "delete the libcuda.so.1 that leads to the stub, and give the stubs folder only to the "
                    "linker, with -L");
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const DriverMismatch& problem) {
  using enum DriverMismatch::Kind;
  switch (problem.kind) {
    case older_compat: return removal_or(analysis, *problem.library, "uninstall the cuda-compat package");
    case unsupported_compat:
      return removal_or(analysis, *problem.library,
                        fmt("upgrade the host's driver to {} or later", problem.library->release->text()));
    case other_kernel_module:
      return {in_shell("after a driver upgrade, load the new kernel module", Changes::system,
                       {Run{{"sudo", "reboot"}}}),
              advice(fmt("install the libraries of driver {}, and no others", problem.host.text()),
                     Changes::system)};
    case linux_library_in_wsl:
      return {advice("uninstall the Linux driver packages inside WSL; the toolkit can stay", Changes::system),
              fix_by_library_path(analysis, wsl_driver_folder)};
    case told_by_driver: break;
  }
  return {remedy_for(analysis, analysis.machine->launch.probe->start.code)};
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const DriverTooOld& problem) {
  Fixes fixes{fix_by_newer_driver(problem.needed)};
  if (problem.framework != nullptr) return joined(fixes, fixes_by_cuda_build(analysis, *problem.framework));
  if (problem.runtime != nullptr) {
    fixes.push_back(
        advice(fmt("install a build for CUDA {} or older; a newer toolkit on this machine does not help",
                   problem.driver.cuda.text()),
               Changes::package));
  }
  return fixes;
}

Fixes cures(const Analysis& /*analysis*/, const Finding& /*finding*/, const GpuRetired& problem) {
  return {advice(fmt("install a driver of the {} branch", problem.architecture->last_driver->text()),
                 Changes::system)};
}

Fixes cures(const Analysis& /*analysis*/, const Finding& /*finding*/, const GpusHidden& /*problem*/) {
  return {by_unsetting("show them all", {"CUDA_VISIBLE_DEVICES"})};
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const DriverSeesNoGpu& problem) {
  Fixes fixes;
  if (problem.is_container_without_gpu) fixes.push_back(fix_by_passing_gpus());
  if (problem.lacks_kernel_module) {
    fixes.push_back(
        in_shell("load the module; if that fails, dmesg says why (Secure Boot refuses unsigned ones)",
                 Changes::system, {Run{{"sudo", "modprobe", "nvidia"}}}));
  }
  fixes.push_back(remedy_for(analysis, driver_code::no_device));
  return fixes;
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const JitUnavailable& problem) {
  return {remedy_for(analysis, problem.result->code)};
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const LaunchFailed& problem) {
  const StepResult& result = *problem.result;
  if (result.status == StepResult::Status::driver_error) return {remedy_for(analysis, result.code)};
  Fixes fixes{
      advice("check that nvidia-smi answers, and look for Xid errors in the kernel log (dmesg); a reboot "
             "resets the GPU",
             Changes::system)};
  if (result.status == StepResult::Status::timed_out)
    fixes.push_back(advice("if it is only slow, allow more time with --launch-timeout", Changes::nothing));
  return fixes;
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const DriverDisagrees& problem) {
  Fixes fixes;
  if (!problem.own->result.passed()) fixes.push_back(remedy_for(analysis, problem.own->result.code));
  fixes.push_back(
      advice("trust the driver, and report this output to cudalink's maintainers", Changes::nothing));
  return fixes;
}

}  // namespace cudalink
