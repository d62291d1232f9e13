#include <algorithm>

#include "../../fixes/search_path.hpp"
#include "../driver_state.hpp"

namespace cudalink {
namespace {

enum class Support { yes, unsure, no };

// NVIDIA allows a newer library over an older kernel module only on data-centre GPUs and a few others.
Support forward_compatibility(const Facts& facts) {
  Strings names = facts.target.described ? Strings{} : facts.driver_stack.gpu_models;
  for (const Gpu& gpu : facts.target.gpus) names.push_back(gpu.name);
  Support support = names.empty() ? Support::unsure : Support::yes;
  for (const std::string& name : names) {
    const std::string lower = lower_case(name);
    if (lower.contains("geforce") || lower.contains("titan")) return Support::no;
    if (lower.empty() || lower.contains("rtx") || lower.contains("quadro")) support = Support::unsure;
  }
  return support;
}

std::optional<Finding> compat_ahead_of_host(const Facts& facts, const DriverLibrary& library,
                                            const Version& host) {
  const Version& release = *library.release;
  if (host.part_count() == 1 && host.major_part() == release.major_part()) return std::nullopt;
  Finding finding{.evidence = {{"wins", describe_find(library.file)}}};
  if (release < host) {
    finding.message = fmt("a cuda-compat libcuda {} is loaded ahead of the host's newer driver, {}",
                          release.text(), host.text());
    finding.evidence.push_back(
        {"at run time", "\"system has unsupported display driver / cuda driver combination\" (error 803)"});
  } else {
    const Support support = driver_start_gave(facts, driver_code::compat_unsupported)
                                ? Support::no
                                : forward_compatibility(facts);
    if (support == Support::yes) return std::nullopt;
    finding.severity = support == Support::no ? Severity::error : Severity::warning;
    finding.confidence = Confidence::inferred;
    finding.message = fmt(
        "a cuda-compat libcuda {} is loaded over the host's driver {}, which works only on data-centre GPUs",
        release.text(), host.text());
    finding.evidence.push_back(
        {"at run time", "\"forward compatibility was attempted on non supported HW\" (error 804)"});
  }
  if (!library.shadow.better.path.empty())
    finding.evidence.push_back({"the host's", describe_find(library.shadow.better)});
  if (auto removal = fix_by_removing(facts, library.shadow)) finding.fixes.push_back(*removal);
  finding.fixes.push_back({release < host ? "uninstall the cuda-compat package"
                                          : fmt("upgrade the host's driver to {} or later", release.text())});
  return finding;
}

Finding out_of_step(const DriverLibrary& library, const Version& module) {
  return {.message = fmt("libcuda is from driver {}, but the loaded kernel module is from {}",
                         library.release->text(), module.text()),
          .evidence = {{"library", describe_find(library.file)},
                       {"at run time", "\"Driver/library version mismatch\", or error 803"}},
          .fixes = {{"after a driver upgrade, load the new kernel module", "sudo reboot"},
                    {fmt("install the libraries of driver {}, and no others", module.text())}}};
}

// WSL reaches the GPU through Windows, with a library of its own.
Finding linux_library_in_wsl(const Facts& facts, const DriverLibrary& library) {
  return {.confidence = Confidence::inferred,
          .message = "a Linux driver's libcuda wins over the one that WSL provides, and cannot reach the GPU",
          .evidence = {{"wins", describe_find(library.file)}, {"WSL's", "/usr/lib/wsl/lib/libcuda.so.1"}},
          .fixes = {{"uninstall the Linux driver packages inside WSL; the toolkit can stay"},
                    fix_by_library_path(facts, "/usr/lib/wsl/lib")}};
}

std::optional<Version> host_release(const Facts& facts) {
  if (!facts.target.described) return facts.driver_stack.kernel_module;
  const auto& driver = facts.target.gpus.empty() ? facts.target.driver : facts.target.gpus.front().driver;
  return driver ? driver->release : std::nullopt;
}

}  // namespace

void check_driver_mismatch(const Facts& facts, Findings& findings) {
  const auto& probe = facts.launch.probe;
  const bool confirmed =
      !facts.target.described && (driver_start_gave(facts, driver_code::module_mismatch) ||
                                  driver_start_gave(facts, driver_code::compat_unsupported));
  const auto host = host_release(facts);
  bool explained = false;
  for (const DriverLibrary& library : facts.driver_stack.libraries) {
    const bool was_probed = probe && probe->library == library.real_path && !facts.target.described;
    if (was_probed && probe->start.passed()) continue;
    std::optional<Finding> finding;
    if (host && library.release && library.release != host) {
      if (library.kind == DriverLibrary::Kind::compat) finding = compat_ahead_of_host(facts, library, *host);
      if (library.kind == DriverLibrary::Kind::driver && !facts.target.described)
        finding = out_of_step(library, *host);
    }
    if (facts.driver_stack.wsl_has_driver && library.release && !facts.target.described)
      finding = linux_library_in_wsl(facts, library);
    if (!finding) continue;
    if (was_probed && confirmed) finding->confidence = Confidence::confirmed;
    explained = true;
    finding->rule = "driver-mismatch";
    finding->file = library.file.path;
    finding->replaces = {{"no-visible-gpu"}};
    findings.push_back(std::move(*finding));
  }
  if (!confirmed || explained) return;
  findings.push_back({.rule = "driver-mismatch",
                      .confidence = Confidence::confirmed,
                      .file = probe->library,
                      .message = probe->start.describe(facts.rules),
                      .evidence = {{"library", probe->library}},
                      .fixes = {{driver_error(facts.rules, probe->start.code).remedy}}});
}

}  // namespace cudalink
