// Holds the suspects against a scan. A check that did not run rules nothing out.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/python/inventory.hpp"
#include "scan_limits.hpp"
#include "scanned_names.hpp"

namespace cudalink {
namespace {

using FindingList = std::vector<const Finding*>;

// The libraries, symbols and versions that the errors call missing. Empty if any finding of the rule would
// do.
Strings missing_names(const Suspect& suspect) {
  if (!any_glob_matches({"library-*", "symbol-*", "cxx-abi-mismatch", "framework-version-mismatch"},
                        suspect.cause->rule))
    return {};
  Strings names;
  for (const Sighting& sighting : suspect.sightings) {
    if (!sighting.error->names_missing || sighting.subjects.empty()) return {};
    std::ranges::copy(sighting.subjects, std::back_inserter(names));
  }
  return names;
}

// Whether the finding quotes the error, as what the program will print.
bool foretells(const Finding& finding, const KnownError& error) {
  const std::vector errors{error};
  LogReader reader(errors);
  for (const Evidence& evidence : finding.evidence) reader.feed(evidence.text + "\n");
  return !reader.finish().empty();
}

// Whether a finding of the right rule is also about what the errors are about.
bool bears_on(const Facts& facts, const Finding& finding, const Suspect& suspect) {
  const auto fits = [&](const Sighting& sighting) {
    const KnownError& error = *sighting.error;
    if (contains(suspect.cause->needs, "release")) return foretells(finding, error);
    if (facts.python && finding.rule == "framework-version-mismatch" &&
        !lower_case(finding.message).contains(error.package))
      return false;
    return !facts.python || error.framework.empty() ||
           std::ranges::none_of(facts.python->frameworks, [&](const Framework* other) {
             return other->row->name != error.framework && is_inside(finding.file, other->folder());
           });
  };
  const auto is_subject = [&](const std::string& name) { return is_about(facts, finding, name); };
  const Strings names = missing_names(suspect);
  return (suspect.sightings.empty() || std::ranges::any_of(suspect.sightings, fits)) &&
         (names.empty() || std::ranges::any_of(names, is_subject));
}

// A note or a guess becomes a proof when the error is the very one that it expects.
bool proves(const Finding& finding, const Suspect& suspect) {
  if (contains(suspect.cause->needs, "release")) return true;
  const bool is_guess = finding.severity == Severity::warning && finding.confidence == Confidence::inferred;
  if (finding.severity != Severity::note && (!is_guess || !missing_names(suspect).empty())) return true;
  return finding.rule == "cpu-only-build" && std::ranges::any_of(suspect.sightings, [](const Sighting& each) {
           return !each.error->framework.empty();
         });
}

void confirm(Suspect& suspect, const FindingList& findings) {
  const Finding& first = *findings.front();
  suspect.confirmed = true;
  suspect.message = first.message;
  suspect.evidence = first.evidence;
  suspect.fixes = first.fixes;
  for (const Finding* finding : findings) {
    if (finding != &first) suspect.evidence.push_back({"also", finding->message});
  }
}

// Advice for a cause that is not there misleads: a CPU-only build needs no link flag.
void set_aside(Suspect& suspect, std::optional<bool> confirmed, const std::string& reason) {
  suspect.confirmed = confirmed;
  suspect.message = suspect.cause->summary;
  suspect.evidence = {{confirmed ? "because" : "see", reason}};
  suspect.fixes.clear();
}

void weigh_silence(Suspect& suspect, const Report& report) {
  Strings limits = scan_limits(report.facts, suspect);
  Strings uses;
  for (const std::string& name : missing_names(suspect)) {
    const auto use = describe_use(report.facts, name);
    (use ? uses : limits)
        .push_back(use.value_or(fmt("nothing that was scanned asks for {}", demangle(name))));
  }
  if (limits.empty() && report.is_incomplete()) limits.emplace_back("the scan is incomplete");
  for (const std::string& limit : limits) suspect.evidence.push_back({"cannot tell", limit});
  if (!limits.empty()) return;
  set_aside(suspect, false,
            contains(suspect.cause->needs, "release") ? "the installed release does not have this defect"
            : uses.empty() ? "the scan found no sign of it"
                           : join_first(uses, 2) + ", and the scan found no sign of this cause");
}

// Returns the findings that explain the suspect's errors: its own, or those of a deeper cause.
FindingList weigh_suspect(Suspect& suspect, const Report& report) {
  FindingList proofs;
  const Finding* hint = nullptr;
  const Finding* deeper = nullptr;
  for (const Finding& finding : report.findings) {
    const bool is_own = finding.rule == suspect.cause->rule;
    const bool stands_in =
        std::ranges::contains(finding.replaces, suspect.cause->rule, &Finding::Other::rule);
    if (!(is_own || stands_in) || !bears_on(report.facts, finding, suspect)) continue;
    if (!is_own) {
      if (deeper == nullptr && finding.severity == Severity::error) deeper = &finding;
    } else if (proves(finding, suspect)) {
      proofs.push_back(&finding);
    } else {
      hint = &finding;
    }
  }
  if (!proofs.empty()) {
    confirm(suspect, proofs);
  } else if (deeper != nullptr) {
    set_aside(suspect, std::nullopt, deeper->rule + ", the more exact cause");
    proofs.push_back(deeper);
  } else if (hint != nullptr) {
    suspect.evidence.push_back({"cannot tell", hint->message});
  } else {
    weigh_silence(suspect, report);
  }
  return proofs;
}

}  // namespace

void weigh(Explanation& explanation, const Rules& rules, const Report& report) {
  explanation.scanned = true;
  explanation.problems = report.facts.inputs.problems;
  std::vector<Suspect>& suspects = explanation.suspects;
  FindingList explaining;
  for (Suspect& suspect : suspects)
    std::ranges::copy(weigh_suspect(suspect, report), std::back_inserter(explaining));
  for (const Finding& finding : report.findings) {
    if (std::ranges::contains(explaining, &finding)) {
      const Cause* cause = find_cause(rules, finding.rule);
      const auto known = std::ranges::find(suspects, cause, &Suspect::cause);
      Suspect& suspect = known == suspects.end() ? suspects.emplace_back(cause) : *known;
      if (suspect.confirmed != true) confirm(suspect, {&finding});
    } else if (finding.severity == Severity::error &&
               // The error does not say that each scanned file is meant to hold kernels.
               (finding.rule != "no-device-code" || !report.facts.request.require_cuda)) {
      explanation.other_findings.push_back(finding);
    }
  }
  std::ranges::stable_sort(suspects, {}, [](const Suspect& suspect) {
    return !suspect.confirmed ? 1 : *suspect.confirmed ? 0 : 2;
  });
}

}  // namespace cudalink
