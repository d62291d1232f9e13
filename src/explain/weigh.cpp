// Holds the suspects against a scan. A check that did not run rules nothing out.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/python/installed_packages.hpp"
#include "scan_limits.hpp"
#include "scanned_names.hpp"

namespace cudalink {
namespace {

using Verdict = Suspect::Verdict;

bool is_about_a_name(const Cause& cause) {
  using enum RuleId;
  constexpr RuleId rules[] = {library_not_found,         library_unloadable,       library_shadowed,
                              symbol_not_found,          symbol_version_not_found, cxx_abi_mismatch,
                              framework_version_mismatch};
  return std::ranges::any_of(rules, [&](RuleId rule) { return cause.is(rule); });
}

// The libraries, symbols and versions that the errors call missing. Empty if any finding of the rule would
// do.
Strings missing_names(const Suspect& suspect) {
  if (!is_about_a_name(*suspect.cause)) return {};
  Strings names;
  for (const Sighting& sighting : suspect.sightings) {
    if (!sighting.error->names_missing || sighting.subjects.empty()) return {};
    std::ranges::copy(sighting.subjects, std::back_inserter(names));
  }
  return names;
}

// Whether the finding is about a defect whose table row gives this very error.
bool foretells(const Finding& finding, const KnownError& error) {
  const std::vector errors{error};
  LogReader reader(errors);
  for (const ReleaseHasDefect* problem : finding.problems<ReleaseHasDefect>())
    reader.feed(problem->defect->error + "\n");
  return !reader.finish().empty();
}

// The machine is the same for every package.
bool is_about_the_machine(const Cause& cause) {
  using enum RuleId;
  return cause.has(Need::machine) || cause.has(Need::launch) || cause.has(Need::moment) ||
         cause.is(driver_is_stub) || cause.is(driver_mismatch);
}

// In an environment, a finding on one package does not explain another package's error.
bool is_of_same_package(const PythonStack& python, const Finding& finding, const KnownError& error) {
  const auto is_of_package = [&](const Case& found) {
    const auto names_it = [&](const std::string& text) { return lower_case(text).contains(error.package); };
    const Subject& subject = found.subject;
    return names_it(subject.package) || names_it(base_name(subject.file)) || names_it(found.cause.name) ||
           std::ranges::any_of(subject.scanned,
                               [&](const std::string& file) { return names_it(base_name(folder_of(file))); });
  };
  // A framework without CUDA fails all that is built on it.
  const bool fails_it_too = finding.rule() == RuleId::cpu_only_build &&
                            python.installation->installed->find({"*" + error.package + "*"}) != nullptr;
  if (!fails_it_too && std::ranges::none_of(finding.cases, is_of_package)) return false;
  return error.framework.empty() || std::ranges::none_of(python.frameworks, [&](const Framework* other) {
           return other->row->name != error.framework && is_inside(finding.file(), other->folder());
         });
}

bool is_of_same_part(const Finding& finding, const KnownError& error) {
  return std::ranges::any_of(finding.cases, [&](const Case& found) {
    if (const auto* stopped = std::get_if<CannotCompile>(&found.problem); stopped != nullptr && error.tool)
      return stopped->obstacle->tool.kind == error.tool;
    return error.libraries.empty() ||
           any_glob_matches(error.libraries, lower_case(base_name(found.subject.library))) ||
           any_glob_matches(error.libraries, lower_case(base_name(found.subject.file)));
  });
}

// Whether an error says what it is about. If none does, a finding of the right rule may be about anything.
bool has_subject(const Suspect& suspect) {
  return suspect.sightings.empty() || is_about_the_machine(*suspect.cause) ||
         !missing_names(suspect).empty() ||
         std::ranges::any_of(suspect.sightings, [&](const Sighting& sighting) {
           const KnownError& error = *sighting.error;
           if (suspect.cause->has(Need::compilers)) return error.tool.has_value();
           return error.is_foreseen || !error.package.empty() || !error.framework.empty() ||
                  !error.libraries.empty();
         });
}

// Whether a finding of the right rule is also about what the errors are about.
bool bears_on(const Analysis& analysis, const Finding& finding, const Suspect& suspect) {
  const auto fits = [&](const Sighting& sighting) {
    if (suspect.cause->has(Need::release)) return foretells(finding, *sighting.error);
    if (is_about_the_machine(*suspect.cause)) return true;
    return is_of_same_part(finding, *sighting.error) &&
           (!analysis.python || is_of_same_package(*analysis.python, finding, *sighting.error));
  };
  const auto is_subject = [&](const std::string& name) { return is_about(analysis, finding, name); };
  const Strings names = missing_names(suspect);
  return (suspect.sightings.empty() || std::ranges::any_of(suspect.sightings, fits)) &&
         (names.empty() || std::ranges::any_of(names, is_subject));
}

// A note or a guess becomes a proof when the error is the very one that it expects.
bool proves(const Finding& finding, const Suspect& suspect) {
  if (suspect.cause->has(Need::release)) return true;
  if (!has_subject(suspect)) return false;
  const bool is_guess =
      finding.severity() == Severity::warning && finding.confidence() == Confidence::inferred;
  if (finding.severity() != Severity::note && (!is_guess || !missing_names(suspect).empty())) return true;
  const auto is_a_frameworks = [](const Sighting& each) { return !each.error->framework.empty(); };
  return finding.rule() == RuleId::cpu_only_build && std::ranges::any_of(suspect.sightings, is_a_frameworks);
}

bool supersedes(const Finding& finding, const Cause& cause) {
  return std::ranges::any_of(finding.cases, [&](const Case& found) {
    return std::ranges::any_of(found.supersedes,
                               [&](const Superseded& general) { return cause.is(general.rule); });
  });
}

void weigh_silence(Suspect& suspect, const Analysis& analysis) {
  suspect.limits = scan_limits(analysis, suspect);
  for (const std::string& name : missing_names(suspect)) {
    if (const auto use = find_use(analysis, name)) {
      suspect.uses.push_back(*use);
    } else {
      suspect.limits.push_back({ScanLimit::Kind::name_unused, name});
    }
  }
  if (suspect.limits.empty() && analysis.is_incomplete())
    suspect.limits.push_back({ScanLimit::Kind::incomplete});
  suspect.verdict = suspect.limits.empty() ? Verdict::ruled_out : Verdict::open;
}

void weigh_suspect(Suspect& suspect, const Diagnosis& scan) {
  std::vector<const Finding*> proofs;
  const Finding* hint = nullptr;
  const Finding* deeper = nullptr;
  for (const Finding& finding : scan.findings) {
    const bool is_own = suspect.cause->is(finding.rule());
    if (!(is_own || supersedes(finding, *suspect.cause)) || !bears_on(scan.analysis, finding, suspect))
      continue;
    if (!is_own) {
      if (deeper == nullptr && finding.severity() == Severity::error && has_subject(suspect))
        deeper = &finding;
    } else if (proves(finding, suspect)) {
      proofs.push_back(&finding);
    } else {
      hint = &finding;
    }
  }

  if (!proofs.empty()) {
    suspect.verdict = Verdict::confirmed;
    suspect.findings = proofs;
  } else if (deeper != nullptr) {
    suspect.verdict = Verdict::superseded;
    suspect.findings = {deeper};
  } else if (hint != nullptr) {
    suspect.verdict = Verdict::hinted;
    suspect.findings = {hint};
  } else {
    weigh_silence(suspect, scan.analysis);
  }
}

// What is known of one GPU says nothing of an error that names another.
void hold_to_stated_gpu(Suspect& suspect, const Stated& stated, const Analysis& analysis) {
  if (!stated.gpu || !(suspect.cause->is(RuleId::compiler_mismatch) || suspect.cause->has(Need::gpu))) return;
  const std::string capability = Gpu{.sm = stated.gpu->sm}.capability();
  const auto is_of_other_gpus = [&](const Finding* finding) {
    return std::ranges::none_of(finding->cases,
                                [&](const Case& found) { return contains(found.subject.gpus, capability); });
  };
  if (suspect.verdict == Verdict::confirmed && std::ranges::all_of(suspect.findings, is_of_other_gpus))
    suspect.verdict = Verdict::hinted;
  if (suspect.verdict == Verdict::ruled_out &&
      !std::ranges::contains(analysis.target().gpus, stated.gpu->sm, &Gpu::sm)) {
    suspect.verdict = Verdict::open;
    suspect.limits = {{ScanLimit::Kind::other_gpu, capability}};
  }
}

// A more exact cause is confirmed, whether or not the errors made it a suspect.
void confirm(std::vector<Suspect>& suspects, const Cause* cause, const Finding& finding) {
  const auto known = std::ranges::find(suspects, cause, &Suspect::cause);
  Suspect& suspect = known == suspects.end() ? suspects.emplace_back(cause) : *known;
  if (suspect.verdict == Verdict::confirmed) return;
  suspect.verdict = Verdict::confirmed;
  suspect.findings = {&finding};
}

int rank_of(const Suspect& suspect) {
  if (suspect.verdict == Verdict::confirmed) return 0;
  return suspect.verdict == Verdict::ruled_out ? 2 : 1;
}

}  // namespace

void weigh(Explanation& explanation, const Rules& rules, const Diagnosis& scan) {
  explanation.scan = &scan;
  if (const auto& python = scan.analysis.python; python && python->installation->format == FileType::pe)
    explanation.stated.is_from_windows = true;
  std::vector<const Finding*> explaining;
  for (Suspect& suspect : explanation.suspects) {
    weigh_suspect(suspect, scan);
    hold_to_stated_gpu(suspect, explanation.stated, scan.analysis);
    if (suspect.verdict != Verdict::hinted)
      std::ranges::copy(suspect.findings, std::back_inserter(explaining));
  }
  // With no known error, any finding may be the cause.
  const Severity least = explanation.has_no_error() ? Severity::warning : Severity::error;
  for (const Finding& finding : scan.findings) {
    // The error does not say that each scanned file is meant to hold kernels.
    const bool is_of_own_demand =
        finding.rule() == RuleId::no_device_code && scan.analysis.request.require_cuda;
    if (std::ranges::contains(explaining, &finding)) {
      confirm(explanation.suspects, find_cause(rules, rule_name(finding.rule())), finding);
    } else if (finding.severity() >= least && !is_of_own_demand) {
      explanation.other_findings.push_back(finding);
    }
  }
  std::ranges::stable_sort(explanation.suspects, {}, rank_of);
}

}  // namespace cudalink
