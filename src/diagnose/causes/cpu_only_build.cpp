#include <algorithm>

#include "../../fixes/installer.hpp"
#include "../load_failures.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

using Build = Framework::Build;

bool lacks_cuda(const Framework* framework) {
  return framework != nullptr && (framework->build == Build::cpu || framework->build == Build::other);
}

// How the installer came to pick it.
std::string why_without_cuda(const Framework& framework) {
  const PythonHost& host = *framework.host;
  if (host.format == FileType::macho) return "it is for macOS, which has no CUDA";
  if (framework.build == Build::other)
    return fmt("it is a {} build, for another maker's GPUs", framework.other_maker);
  if (framework.conda != nullptr) {
    for (const char* pin : {"cpuonly", "pytorch-cpu"}) {
      if (framework.row->imports_like_torch && host.packages.find_conda({pin}) != nullptr)
        return fmt("conda's {} package is installed, and admits no other build", pin);
    }
    return "conda chose the build for the CPU, as it does where it sees no NVIDIA driver";
  }
  if (framework.row->imports_like_torch && host.format == FileType::pe)
    return "it is a +cpu wheel, the only kind that PyPI has for Windows";
  if (framework.version.contains("+cpu")) return "it is a +cpu wheel, from an index of CPU builds";
  if (!framework.row->companions.empty()) return "its CUDA plug-in is not installed";
  if (framework.distribution != nullptr && framework.row->distributions.size() > 1)
    return fmt("the package {} is made without it", framework.distribution->name);
  return "it was compiled with CUDA turned off, or where no CUDA toolkit was found";
}

Finding framework_without_cuda(const Facts& facts, const Framework& framework) {
  Finding finding{
      .rule = "cpu-only-build",
      .severity = facts.request.require_cuda || facts.request.needs_gpu ? Severity::error : Severity::warning,
      .file = framework.folder(),
      .message = fmt("{} was built without CUDA: {}", framework.label(), why_without_cuda(framework)),
      .evidence = {{"installed in", framework.folder()}},
      .fixes = fixes_by_cuda_build(facts, framework)};
  if (!framework.row->symptom.empty() && framework.build == Build::cpu)
    finding.evidence.push_back({"at run time", fmt("\"{}\"", framework.row->symptom)});
  finding.evidence.push_back(
      {"will not help", "installing a CUDA toolkit or a driver: neither adds CUDA to this build"});
  // Other packages pull in a CPU ONNX Runtime or TensorFlow for jobs of their own.
  const auto has_cuda = [](const Framework* other) { return other->build == Build::cuda; };
  if (facts.python && !framework.row->imports_like_torch && framework.after == nullptr &&
      std::ranges::any_of(facts.python->frameworks, has_cuda))
    finding.severity = Severity::note;
  for (const Miss& miss : facts.misses) {
    const Extension* extension = miss.load->extension;
    const std::string& name = miss.library().name;
    if (extension == nullptr || extension->framework != &framework || !extension->needs_cuda ||
        !(framework.has_part(facts.rules, name) || traits_of(facts.rules, name).nvidia))
      continue;
    if (!has_loader_error(finding))
      finding.evidence.push_back({"will not load", extension->label() + ", a CUDA build"});
    stand_in_for(miss, finding);
  }
  return finding;
}

}  // namespace

void check_cpu_only_build(const Facts& facts, Findings& findings) {
  for (const Framework* framework :
       facts.python ? facts.python->frameworks : std::vector<const Framework*>()) {
    if (lacks_cuda(framework)) findings.push_back(framework_without_cuda(facts, *framework));
  }
  for (const Load& load : facts.loads) {
    if (load.extension != nullptr && load.extension->needs_cuda && lacks_cuda(load.extension->framework))
      findings.push_back(framework_without_cuda(facts, *load.extension->framework));
  }
  for (const Backend& backend : facts.backends) {
    if (backend.state != Backend::State::never_built) continue;
    const Load& load = *backend.load;
    const auto is_installed_one = [&](const Load& other) {
      return lacks_cuda(other.framework) && other.framework->row->name == backend.framework() &&
             std::ranges::contains(other.record().libraries, load.library(backend.core).binary,
                                   &Library::binary);
    };
    if (const auto hosted = std::ranges::find_if(facts.loads, is_installed_one);
        hosted != facts.loads.end()) {
      findings.push_back(framework_without_cuda(facts, *hosted->framework));
      findings.back().replaces.push_back({"no-device-code", load.input.shown});
      continue;
    }
    const std::string& core = load.shown(backend.core);
    const std::string framework = backend.framework();
    Finding finding{
        .rule = "cpu-only-build",
        .severity =
            facts.request.require_cuda || facts.request.needs_gpu ? Severity::error : Severity::warning,
        .file = core,
        .message =
            fmt("the {} in {} is a CPU-only build: it was made without CUDA", framework, folder_of(core)),
        .evidence = {{"core", core}},
        .fixes = {{fmt(
            "install a CUDA build of {}. No link flag, driver or CUDA toolkit adds CUDA to this one",
            framework)}},
        .cause = std::to_string(load.library(backend.core).binary->index()),
        .replaces = {{"no-device-code", load.input.shown}}};
    finding.evidence.push_back(
        backend.files.empty()
            ? Evidence{"device code", "none"}
            : Evidence{"not beside it", fmt("{}, or any other CUDA part", join(backend.files, ", "))});
    if (load.input.binary->type() == FileType::macho) {
      finding.message = fmt("the {} in {} has no CUDA: it is a build for macOS", framework, folder_of(core));
      finding.fixes = {
          {"use the CPU, or Apple's GPU (in PyTorch, device \"mps\"). No link flag, driver or CUDA "
           "toolkit adds CUDA to it"}};
    } else if (!backend.sign.empty()) {
      finding.message =
          fmt("the {} in {} was built for another maker's GPUs, without CUDA", framework, folder_of(core));
      finding.evidence.push_back({"its backend", backend.sign});
    }
    findings.push_back(std::move(finding));
  }
}

}  // namespace cudalink
