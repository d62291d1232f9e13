// The driver's library does not go with its kernel module.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {
namespace {

using Kind = DriverMismatch::Kind;

enum class Support { yes, unsure, no };

// NVIDIA allows a newer library over an older kernel module only on data-centre GPUs and a few others.
Support forward_compatibility(const Machine& machine) {
  if (machine.launch.start_gave(driver_code::compat_unsupported)) return Support::no;
  Strings names = machine.target.described ? Strings{} : machine.driver_stack.gpu_models;
  for (const Gpu& gpu : machine.target.gpus) names.push_back(gpu.name);
  Support support = names.empty() ? Support::unsure : Support::yes;
  for (const std::string& name : names) {
    const std::string lower = lower_case(name);
    if (lower.contains("geforce") || lower.contains("titan")) return Support::no;
    if (lower.empty() || lower.contains("rtx") || lower.contains("quadro")) support = Support::unsure;
  }
  return support;
}

std::optional<Version> host_release(const Machine& machine) {
  const Target& target = machine.target;
  if (!target.described) return machine.driver_stack.kernel_module;
  const auto& driver = target.gpus.empty() ? target.driver : target.gpus.front().driver;
  return driver ? driver->release : std::nullopt;
}

Case mismatch(Kind kind, const DriverLibrary& library, const Version& host, Severity severity,
              Confidence confidence) {
  return {.rule = RuleId::driver_mismatch,
          .severity = severity,
          .confidence = confidence,
          .subject = {.file = library.file.path},
          .cause = {.name = library.release->text()},
          .problem = DriverMismatch{kind, &library, host},
          .supersedes = {{RuleId::no_visible_gpu}}};
}

std::optional<Case> judge_compat(const Machine& machine, const DriverLibrary& library, const Version& host) {
  // A host that is known only by its branch may have this very release.
  if (host.part_count() == 1 && host.major_part() == library.release->major_part()) return std::nullopt;
  if (*library.release < host)
    return mismatch(Kind::older_compat, library, host, Severity::error, Confidence::proven);
  const Support support = forward_compatibility(machine);
  if (support == Support::yes) return std::nullopt;
  return mismatch(Kind::unsupported_compat, library, host,
                  support == Support::no ? Severity::error : Severity::warning, Confidence::inferred);
}

std::optional<Case> judge(const Machine& machine, const DriverLibrary& library) {
  if (!library.release) return std::nullopt;
  const bool is_this_machine = !machine.target.described;
  // WSL reaches the GPU through Windows, with a library of its own, whose name has no release.
  if (machine.driver_stack.wsl_has_driver && is_this_machine)
    return mismatch(Kind::linux_library_in_wsl, library, {}, Severity::error, Confidence::inferred);
  const auto host = host_release(machine);
  if (!host || library.release == host) return std::nullopt;
  if (library.kind == DriverLibrary::Kind::compat) return judge_compat(machine, library, *host);
  if (library.kind == DriverLibrary::Kind::driver && is_this_machine)
    return mismatch(Kind::other_kernel_module, library, *host, Severity::error, Confidence::proven);
  return std::nullopt;
}

}  // namespace

void check_driver_mismatch(const Analysis& analysis, Cases& cases) {
  if (!analysis.machine) return;
  const auto& [stack, launch, target] = *analysis.machine;
  const bool driver_says_so = !target.described && (launch.start_gave(driver_code::module_mismatch) ||
                                                    launch.start_gave(driver_code::compat_unsupported));
  bool is_explained = false;
  for (const DriverLibrary& library : stack.libraries) {
    const bool was_probed = launch.probe && launch.probe->library == library.real_path && !target.described;
    if (was_probed && launch.probe->start.passed()) continue;
    std::optional<Case> found = judge(*analysis.machine, library);
    if (!found) continue;
    if (was_probed && driver_says_so) found->confidence = Confidence::confirmed;
    is_explained = true;
    cases.push_back(std::move(*found));
  }
  if (!driver_says_so || is_explained) return;
  cases.push_back({.rule = RuleId::driver_mismatch,
                   .confidence = Confidence::confirmed,
                   .subject = {.file = launch.probe->library},
                   .problem = DriverMismatch{}});
}

}  // namespace cudalink
