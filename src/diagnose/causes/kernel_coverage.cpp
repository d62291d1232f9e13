// Kernels that cannot run on a GPU. The obstacle decides the rule.

#include <algorithm>

#include "../../fixes/build_archs.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

using Status = Coverage::Status;

std::string rule_for(const Coverage& coverage) {
  if (coverage.status == Status::partial) return "partial-kernel-coverage";
  if (coverage.status == Status::unknown) return "no-kernel-image";
  switch (coverage.obstacle.fit) {
    case Fit::needs_zstd_driver: return "driver-too-old";
    case Fit::ptx_too_new: return "ptx-too-new";
    case Fit::jit_unavailable: return "jit-unavailable";
    default: return "no-kernel-image";
  }
}

bool is_usable_variant(const KernelFile& other, const KernelFile& file, std::size_t gpu) {
  return other.traits == file.traits && folder_of(other.path) == folder_of(file.path) &&
         other.coverage[gpu].status < Status::partial;
}

bool is_a_problem(const Facts& facts, const KernelFile& file, std::size_t gpu) {
  const Coverage& coverage = file.coverage[gpu];
  if (coverage.status < Status::partial || (file.traits->nvidia && coverage.status != Status::none))
    return false;
  if (coverage.status == Status::partial && coverage.loses_only_specific) return false;
  if (file.is_idle_on(facts.target.gpus[gpu]) && !contains(facts.request.paths, file.shown)) return false;
  return !file.traits->alternatives ||
         std::ranges::none_of(facts.kernels.files,
                              [&](const KernelFile& other) { return is_usable_variant(other, file, gpu); });
}

bool driver_confirms(const Facts& facts, const KernelFile& file, std::size_t gpu) {
  return std::ranges::any_of(facts.launch.own, [&](const OwnLoad& own) {
    return own.file == file.shown && own.gpu == gpu && !is_usable(own.predicted) &&
           own.result.status == StepResult::Status::driver_error;
  });
}

void add_obstacle(const Facts& facts, const KernelFile& file, const Coverage& coverage, const Gpu& gpu,
                  Finding& finding) {
  const Toolkits& toolkits = facts.context.toolkits;
  const auto [fit, image] = coverage.obstacle;
  std::string reason;
  if (fit == Fit::ptx_too_new) {
    reason = fmt("only PTX {} fits, and driver {} compiles up to {}", image->isa_version().text(),
                 gpu.driver->label(), toolkits.newest_ptx(*gpu.driver)->text());
    const auto cuda = toolkits.first_cuda_for_ptx(image->isa_version());
    finding.fixes.push_back(fix_by_newer_driver(
        driver_to_install(facts, gpu, cuda ? toolkits.driver_for(*cuda, file.platform()) : std::nullopt)));
    finding.evidence.push_back(
        {"at run time", "\"the provided PTX was compiled with an unsupported toolchain\""});
  } else if (fit == Fit::needs_zstd_driver) {
    reason = fmt("its {} is compressed with zstd, which driver {} cannot unpack", image->name(),
                 gpu.driver->label());
    finding.confidence = Confidence::inferred;
    const auto driver =
        driver_to_install(facts, gpu, toolkits.driver_for(first_cuda_with_zstd(), file.platform()));
    if (finding.rule == "driver-too-old") finding.cause = old_driver_cause(*gpu.driver, driver);
    finding.fixes = {fix_by_newer_driver(driver), {"rebuild with nvcc's flag", "--compress-mode=speed"}};
  } else if (fit == Fit::jit_unavailable) {
    reason = "only PTX fits, and the driver's JIT compiler is missing or disabled";
    finding.fixes.push_back({"allow JIT compilation", "unset CUDA_DISABLE_PTX_JIT CUDA_DISABLE_JIT"});
  } else if (coverage.status != Status::unknown) {
    finding.evidence.push_back(
        {"at run time", "\"no kernel image is available for execution on the device\""});
    if (!gpu.uses_sass)
      finding.fixes.push_back({"let the driver use SASS", "unset CUDA_FORCE_PTX_JIT CUDA_FORCE_JIT"});
  }
  if (!reason.empty()) finding.message += ": " + reason;
}

Finding coverage_finding(const Facts& facts, const KernelFile& file, const std::vector<std::size_t>& gpus) {
  const Coverage& coverage = file.coverage[gpus.front()];
  const Fatbin& sample = file.code.fatbins()[coverage.sample];
  Strings labels;
  std::set<Arch> wanted;
  for (const std::size_t gpu : gpus) {
    add_once(labels, facts.target.gpus[gpu].label());
    wanted.insert({facts.target.gpus[gpu].sm});
  }
  const std::string on = join(labels, " or ");
  const bool is_essential = file.scanned || file.backend_of != nullptr;
  Finding finding{
      .rule = rule_for(coverage),
      .severity = coverage.status == Status::none && is_essential ? Severity::error : Severity::warning,
      .confidence = driver_confirms(facts, file, gpus.front()) ? Confidence::confirmed : Confidence::proven,
      .file = file.shown,
      .message = fmt("no kernel of {} can run on {}", file.shown, on),
      .evidence = {{"built for", describe_images(sample)}}};
  if (coverage.status == Status::partial) {
    finding.message = fmt("some kernels of {} cannot run on {}", file.shown, on);
    for (const std::size_t gpu : gpus) {
      const Coverage& each = file.coverage[gpu];
      finding.evidence.push_back(
          {"lost", fmt("on {}, where {} of {} fatbins are usable: {}", facts.target.gpus[gpu].capability(),
                       each.usable, each.fits.size(),
                       each.lost_kernels.empty() ? "kernels whose names cannot be read"
                                                 : join_first(each.lost_kernels, 5))});
    }
    finding.evidence.front().label = "lost ones have";
  } else if (coverage.status == Status::unknown) {
    finding.confidence = Confidence::inferred;
    finding.message = fmt("cannot tell whether the kernels of {} run on {}", file.shown, on);
    finding.evidence.push_back({"why",
                                "an image is of a kind that cudalink does not know, or NVIDIA's rules for "
                                "this GPU differ by release"});
  }
  if (file.traits->alternatives) {
    finding.cause = fmt("{} {} {}", file.traits->name, folder_of(file.path), on);
    finding.evidence.push_back(
        {"variants", fmt("no other {} variant in its folder fits either", file.traits->name)});
  }
  add_obstacle(facts, file, coverage, facts.target.gpus[gpus.front()], finding);
  if (file.traits->nvidia) {
    finding.fixes.push_back({fmt("install a CUDA release whose libraries support {}", on)});
  } else if (coverage.obstacle.fit != Fit::needs_zstd_driver) {
    std::ranges::move(fixes_by_rebuilding(facts, file, sample, wanted), std::back_inserter(finding.fixes));
    if (file.backend_of != nullptr)
      finding.fixes.push_back({fmt("install a {} build that supports {}", file.backend_of->framework, on)});
  }
  return finding;
}

}  // namespace

void check_kernel_coverage(const Facts& facts, Findings& findings) {
  // NVIDIA's libraries come as one release, so one finding speaks for them all.
  std::map<std::pair<std::string, std::vector<std::size_t>>, std::pair<Finding, Strings>> of_nvidia;
  for (const KernelFile& file : facts.kernels.files) {
    std::map<std::pair<Status, Fit>, std::vector<std::size_t>> gpus_by_outcome;
    for (std::size_t gpu = 0; gpu < file.coverage.size(); ++gpu) {
      if (is_a_problem(facts, file, gpu))
        gpus_by_outcome[{file.coverage[gpu].status, file.coverage[gpu].obstacle.fit}].push_back(gpu);
    }
    for (const auto& [outcome, gpus] : gpus_by_outcome) {
      Finding finding = coverage_finding(facts, file, gpus);
      if (file.traits->nvidia && !file.scanned) {
        const auto [merged, is_new] = of_nvidia.try_emplace({finding.rule, gpus}, finding, Strings{});
        if (!is_new) merged->second.second.push_back(base_name(file.shown));
      } else {
        findings.push_back(std::move(finding));
      }
    }
  }
  for (auto& [key, merged] : of_nvidia) {
    if (!merged.second.empty()) merged.first.evidence.push_back({"likewise", join(merged.second, ", ")});
    findings.push_back(std::move(merged.first));
  }
}

}  // namespace cudalink
