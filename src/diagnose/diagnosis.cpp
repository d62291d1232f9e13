#include "cudalink/diagnose/diagnosis.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

Report::Report(const Facts& facts, const Policy& policy) : facts(facts), findings(run_checks(facts)) {
  ignored = std::erase_if(findings, [&](const Finding& finding) { return policy.ignores(finding); });
}

std::size_t Report::count(Severity severity) const {
  return static_cast<std::size_t>(std::ranges::count(findings, severity, &Finding::severity));
}

bool Report::is_incomplete() const {
  // A damaged file that was met in a folder is a finding like any other.
  return std::ranges::any_of(facts.inputs.problems, [&](const FileProblem& problem) {
    return problem.error.kind() != Error::Kind::damaged || contains(facts.request.paths, problem.file) ||
           facts.inputs.files.empty();
  });
}

std::string_view Report::verdict() const {
  return count(Severity::error) > 0 || is_incomplete() ? "fail"
         : count(Severity::warning) > 0                ? "warn"
                                                       : "pass";
}

std::string Report::summary() const {
  std::string text =
      fmt("{}, {}", count_of(count(Severity::error), "error"), count_of(count(Severity::warning), "warning"));
  if (ignored > 0) text += fmt(", {} ignored", ignored);
  if (!facts.inputs.files.empty()) text += " in " + count_of(facts.file_count(), "file");
  if (!facts.inputs.problems.empty())
    text += fmt("; {} could not be inspected", count_of(facts.inputs.problems.size(), "path"));
  return text;
}

Strings Report::unchecked() const {
  Strings lines;
  if (!facts.kernels.files.empty()) {
    Strings without_driver;
    for (const Gpu& gpu : facts.target.gpus) {
      if (!gpu.driver) add_once(without_driver, gpu.label());
    }
    if (facts.target.gpus.empty())
      lines.emplace_back("kernel check skipped: there is no GPU to judge for; name some with --gpu");
    if (!without_driver.empty()) {
      lines.push_back(
          fmt("driver check skipped{}: assuming one that is new enough; name it with --driver",
              without_driver.size() == facts.target.gpus.size() ? "" : " for " + join(without_driver, ", ")));
    }
  }
  Strings leaning;
  for (const Gap& gap : facts.gaps) {
    if (gap.kind == Gap::Kind::left_to_host) add_once(leaning, base_name(gap.load->shown(gap.user)));
  }
  if (!leaning.empty())
    lines.push_back(
        fmt("symbols left to the program that loads them, unchecked: some of {}", join_first(leaning, 3)));
  std::ranges::copy(facts.unchecked, std::back_inserter(lines));
  return lines;
}

}  // namespace cudalink
