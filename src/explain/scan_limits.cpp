// What a scan must do and have, for each of the needs in rules/causes.json.

#include "scan_limits.hpp"
#include "cudalink/base/path.hpp"

#include <algorithm>

namespace cudalink {
namespace {

using Kind = ScanLimit::Kind;

std::optional<Kind> unless(bool is_met, Kind limit) { return is_met ? std::nullopt : std::optional(limit); }

std::optional<Kind> limit_on_extensions(const Analysis& analysis) {
  if (!analysis.python) {
    const auto is_extension = [](const Load& load) { return load.extension != nullptr; };
    return unless(std::ranges::any_of(analysis.loads, is_extension), Kind::no_environment);
  }
  const auto imports = [](const Framework* each) {
    return each->import_record == nullptr || each->import_succeeds;
  };
  return unless(std::ranges::all_of(analysis.python->frameworks, imports), Kind::framework_broken);
}

std::optional<Kind> limit_on(const Analysis& analysis, Need need) {
  const auto& [stack, launch, target] = *analysis.machine;
  const auto has_driver = [](const Gpu& gpu) { return gpu.driver.has_value(); };
  switch (need) {
    case Need::framework:
      return unless(analysis.python || !analysis.links->backends.empty(), Kind::no_framework);
    case Need::extensions: return limit_on_extensions(analysis);
    case Need::environment:
    case Need::release: return unless(analysis.python.has_value(), Kind::no_environment);
    case Need::gpu:
      if (analysis.fit->kernels.files.empty()) return Kind::no_kernels;
      return unless(!target.gpus.empty(), Kind::no_gpu);
    case Need::driver:
      return unless(target.driver || std::ranges::any_of(target.gpus, has_driver), Kind::no_driver);
    case Need::machine: return unless(launch.probe && !target.described, Kind::driver_not_asked);
    case Need::launch:
      if (launch.status != Launch::Status::passed) return Kind::no_launch;
      return unless(std::ranges::all_of(launch.probe->devices, &ProbedDevice::passed), Kind::gpus_untried);
    case Need::compilers: return unless(analysis.python.has_value(), Kind::no_environment);
    case Need::moment: return Kind::has_passed;
    case Need::build: return Kind::needs_required_archs;
    default: return Kind::not_in_files;
  }
}

bool has_package(const Analysis& analysis, const std::string& name) {
  const auto is_it = [&](const std::string& text) { return lower_case(text).contains(name); };
  if (analysis.python) return std::ranges::any_of(analysis.python->packages, is_it, &GpuPackage::name);
  return std::ranges::any_of(analysis.inputs, is_it, &Input::path);
}

bool has_any_library(const Analysis& analysis, const Strings& globs) {
  return std::ranges::any_of(analysis.loads, [&](const Load& load) {
    return std::ranges::any_of(load.record().libraries, [&](const Library& library) {
      return any_glob_matches(globs, lower_case(base_name(library.name)));
    });
  });
}

// Where the error names no package, every user of the tool counts.
bool has_examined_tool(const Analysis& analysis, const KnownError& error) {
  bool has_any = false;
  for (const Toolchain& chain : analysis.toolchains) {
    if (!error.tool || chain.find(*error.tool) == nullptr ||
        !(chain.package != nullptr ? chain.package->name : "").contains(error.package))
      continue;
    // Whether ptxas knows the GPU takes a GPU.
    if (!chain.has_examined(*error.tool) || (error.tool == ToolKind::ptxas && analysis.target().gpus.empty()))
      return false;
    has_any = true;
  }
  return has_any;
}

}  // namespace

std::vector<ScanLimit> scan_limits(const Analysis& analysis, const Suspect& suspect) {
  std::vector<ScanLimit> limits;
  const auto add = [&](const ScanLimit& limit) {
    if (!std::ranges::contains(limits, limit)) limits.push_back(limit);
  };
  for (const Need need : suspect.cause->needs) {
    if (const auto limit = limit_on(analysis, need)) add({*limit});
  }
  for (const Sighting& sighting : suspect.sightings) {
    const KnownError& error = *sighting.error;
    if (suspect.cause->has(Need::release) && !error.by_release) add({Kind::releases_unknown});
    const auto prints_it = [&](const Framework* each) { return each->row->name == error.framework; };
    if (analysis.python && !error.framework.empty() &&
        std::ranges::none_of(analysis.python->frameworks, prints_it))
      add({Kind::framework_absent, error.framework});
    if (!error.package.empty() && !has_package(analysis, error.package))
      add({Kind::package_absent, error.package});
    if (!error.libraries.empty() && !has_any_library(analysis, error.libraries))
      add({Kind::name_unused, replace_all(error.libraries.front(), "*", "")});
    if (!error.is_foreseen && limits.empty()) add({Kind::not_foreseen});
    if (suspect.cause->has(Need::compilers) && limits.empty() && !has_examined_tool(analysis, error))
      add({Kind::tool_unexamined, std::string(error.tool ? tool_id(*error.tool) : "compiler")});
  }
  return limits;
}

void fit_request(const Explanation& explanation, Request& request) {
  const auto any_needs = [&](Need need) {
    return std::ranges::any_of(explanation.suspects,
                               [&](const Suspect& suspect) { return suspect.cause->has(need); });
  };
  const auto suspects = [&](RuleId rule) {
    return std::ranges::any_of(explanation.suspects,
                               [&](const Suspect& suspect) { return suspect.cause->is(rule); });
  };
  request.builds_extension = any_needs(Need::compilers);
  // Of an error that is not known, nothing can be left out.
  if (explanation.has_no_error()) {
    request.needs_gpu = request.paths.empty();
    return;
  }
  request.require_cuda = any_needs(Need::framework) || suspects(RuleId::no_device_code);
  request.needs_gpu = any_needs(Need::machine) || any_needs(Need::launch) || suspects(RuleId::driver_is_stub);
  request.no_launch =
      request.no_launch || !(request.needs_gpu || any_needs(Need::gpu) || any_needs(Need::driver) ||
                             any_needs(Need::compilers) || any_needs(Need::moment));
  // An environment is judged as doctor judges it.
  if (request.paths.empty()) {
    request.require_cuda = false;
    request.needs_gpu = true;
  }
}

}  // namespace cudalink
