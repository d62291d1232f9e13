// A framework was built without CUDA.

#include <algorithm>

#include "../loader_cases.hpp"
#include "../severities.hpp"
#include "cudalink/diagnose/checks.hpp"
#include "cudalink/tables/pytorch.hpp"

namespace cudalink {
namespace {

using Build = Framework::Build;
using Origin = CpuOnlyFramework::Origin;

bool lacks_cuda(const Framework* framework) {
  return framework != nullptr && (framework->build == Build::cpu || framework->build == Build::other);
}

std::string conda_pin_of(const Framework& framework) {
  if (!pytorch::is(*framework.row)) return "";
  for (const char* pin : pytorch::conda_cpu_pins) {
    if (framework.installation->installed->find_conda({pin}) != nullptr) return pin;
  }
  return "";
}

Origin origin_of(const Framework& framework) {
  const FileType format = framework.installation->format;
  if (format == FileType::macho) return Origin::macos;
  if (framework.build == Build::other) return Origin::other_maker;
  if (framework.conda != nullptr)
    return conda_pin_of(framework).empty() ? Origin::conda_choice : Origin::conda_pin;
  if (pytorch::is(*framework.row) && format == FileType::pe) return Origin::pypi_for_windows;
  if (framework.version.contains("+cpu")) return Origin::cpu_index;
  if (!framework.row->companions.empty()) return Origin::no_plug_in;
  if (framework.distribution != nullptr && framework.row->distributions.size() > 1)
    return Origin::cpu_distribution;
  return Origin::compiled_so;
}

// As faster-whisper, which is there for CTranslate2's kernels, requires the onnxruntime that has no CUDA.
bool is_required_as_it_is(const PythonStack& python, const Framework& framework) {
  // One name serves all builds of PyTorch and JAX, so it tells nothing of which was meant.
  const Strings& names = framework.row->distributions;
  if (framework.distribution == nullptr || names.size() < 2 ||
      glob_matches(names.front(), framework.distribution->name))
    return false;
  return contains(python.required_beside_gpu_code, framework.distribution->name);
}

// Other packages pull in a CPU ONNX Runtime or TensorFlow for jobs of their own.
bool may_be_incidental(const Analysis& analysis, const Framework& framework) {
  const auto has_cuda = [](const Framework* other) { return other->build == Build::cuda; };
  return analysis.python && !framework.row->imports_like_torch && framework.after == nullptr &&
         (std::ranges::any_of(analysis.python->frameworks, has_cuda) ||
          is_required_as_it_is(*analysis.python, framework));
}

Case framework_without_cuda(const Analysis& analysis, const Framework& framework) {
  CpuOnlyFramework problem{&framework, origin_of(framework), conda_pin_of(framework)};
  Case found{
      .rule = RuleId::cpu_only_build,
      .severity = may_be_incidental(analysis, framework) ? Severity::note : severity_without_cuda(analysis),
      .subject = {.file = framework.folder(), .package = framework.package_name()},
      .cause = {.name = framework.row->name}};
  for (const MissingLibrary& missing : analysis.resolution.missing_libraries) {
    const Extension* extension = missing.load->extension;
    if (extension == nullptr || extension->framework != &framework || !extension->needs_cuda) continue;
    const std::string& name = missing.library().name;
    if (framework.has_part(analysis.rules, name) || traits_of(analysis.rules, name).nvidia)
      stand_in_for(missing, found, problem.error);
  }
  problem.is_required_as_it_is =
      analysis.python && !problem.error && is_required_as_it_is(*analysis.python, framework);
  found.problem = problem;
  return found;
}

// The Python package that the backend's core belongs to, if that is a build without CUDA.
const Framework* package_of(const Analysis& analysis, const Backend& backend) {
  const Binary* core = backend.load->library(backend.core).binary;
  const auto holder = std::ranges::find_if(analysis.loads, [&](const Load& load) {
    return lacks_cuda(load.framework) && load.framework->row->name == backend.framework() &&
           std::ranges::contains(load.record().libraries, core, &Library::binary);
  });
  return holder == analysis.loads.end() ? nullptr : holder->framework;
}

Case libraries_without_cuda(const Analysis& analysis, const Backend& backend) {
  const Subject core = subject_of(*backend.load, backend.core);
  return {.rule = RuleId::cpu_only_build,
          .severity = severity_without_cuda(analysis),
          .subject = core,
          .cause = {.path = core.file, .binary = core.binary},
          .problem = CpuOnlyLibraries{&backend}};
}

}  // namespace

void check_cpu_only_build(const Analysis& analysis, Cases& cases) {
  std::vector<const Framework*> frameworks;
  if (analysis.python) frameworks = analysis.python->frameworks;
  for (const Load& load : analysis.loads) {
    const Extension* extension = load.extension;
    if (extension != nullptr && extension->needs_cuda &&
        !std::ranges::contains(frameworks, extension->framework))
      frameworks.push_back(extension->framework);
  }
  for (const Framework* framework : frameworks) {
    if (lacks_cuda(framework)) cases.push_back(framework_without_cuda(analysis, *framework));
  }

  if (!analysis.links) return;
  for (const Backend& backend : analysis.links->backends) {
    if (backend.state != Backend::State::never_built) continue;
    const Framework* package = package_of(analysis, backend);
    Case found = package != nullptr ? framework_without_cuda(analysis, *package)
                                    : libraries_without_cuda(analysis, backend);
    found.subject.scanned = {backend.load->input.shown};
    found.supersedes.push_back({RuleId::no_device_code, backend.load->input.shown});
    cases.push_back(std::move(found));
  }
}

}  // namespace cudalink
