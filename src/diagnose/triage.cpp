#include "cudalink/diagnose/triage.hpp"

#include <algorithm>
#include <set>

#include "finding_id.hpp"

namespace cudalink {
namespace {

using MergeKey = std::tuple<RuleId, std::string, std::string, const Binary*, std::string>;

MergeKey merge_key_of(const Case& found) {
  const CauseKey& cause = found.cause;
  return {found.rule, cause.name, cause.binary == nullptr ? cause.path : "", cause.binary, cause.detail};
}

// A file is ignored by whichever of its paths the glob matches.
std::vector<bool> which_are_ignored(const Cases& cases, const Policy& policy, const Locations& locations) {
  std::vector<bool> ignored;
  std::set<std::pair<RuleId, const Binary*>> files;
  for (const Case& found : cases) {
    ignored.push_back(policy.ignores(found, locations));
    if (ignored.back() && found.subject.binary != nullptr) files.emplace(found.rule, found.subject.binary);
  }
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (files.contains({cases[i].rule, cases[i].subject.binary})) ignored[i] = true;
  }
  return ignored;
}

// Which cases a more exact one stands in for. The cases are sorted, the most severe first.
class Supersessions {
 public:
  Supersessions(const Cases& cases, const std::vector<bool>& ignored) : cases_(cases) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      for (const auto& [rule, file] : cases[i].supersedes) {
        // To ignore a cause is to ignore what it does to the files that it names, but not what is found in
        // any other.
        if (!ignored[i] || !file.empty()) by_symptom_.try_emplace({rule, file}, i);
      }
    }
  }

  // The case that stands in for this one. A less severe one never does, or a warning could hide an error.
  std::optional<std::size_t> cause_of(const Case& symptom) const {
    for (const std::string& file : {symptom.subject.file, std::string()}) {
      const auto cause = by_symptom_.find({symptom.rule, file});
      if (cause != by_symptom_.end() && cases_[cause->second].severity >= symptom.severity)
        return cause->second;
    }
    return std::nullopt;
  }

 private:
  const Cases& cases_;
  std::map<std::pair<RuleId, std::string>, std::size_t> by_symptom_;
};

// A symptom stays on record as a case of its cause. Otherwise a baseline would miss a file that newly fails
// for it.
Case as_case_of(const Case& cause, const Case& symptom) {
  Subject subject = symptom.subject;
  if (subject.scanned.empty() && subject.file != cause.subject.file) subject.scanned = {subject.file};
  subject.file = cause.subject.file;
  subject.binary = cause.subject.binary;
  subject.package = cause.subject.package;
  return {cause.rule, cause.severity, cause.confidence, std::move(subject), cause.cause, cause.problem};
}

Findings merge(Cases cases, const Locations& locations) {
  // So the first case of each finding is its most severe, and the findings come out in that order too.
  std::ranges::stable_sort(cases, std::greater(), &Case::severity);
  Findings findings;
  std::map<MergeKey, std::size_t> places;
  for (Case& found : cases) {
    const auto [place, is_new] = places.try_emplace(merge_key_of(found), findings.size());
    if (is_new) findings.push_back({.id = finding_id(found, locations)});
    findings[place->second].cases.push_back(std::move(found));
  }
  return findings;
}

}  // namespace

Triage triage(Cases cases, const Policy& policy, const Locations& locations) {
  std::ranges::stable_sort(cases, std::greater(), &Case::severity);
  const std::vector<bool> ignored = which_are_ignored(cases, policy, locations);
  const Supersessions supersessions(cases, ignored);

  Cases kept;
  Cases symptoms;
  std::set<MergeKey> ignored_causes;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (const auto cause = supersessions.cause_of(cases[i])) {
      const bool cause_is_kept = !ignored[*cause] && !supersessions.cause_of(cases[*cause]);
      if (cause_is_kept && !ignored[i]) symptoms.push_back(as_case_of(cases[*cause], cases[i]));
    } else if (ignored[i]) {
      ignored_causes.insert(merge_key_of(cases[i]));
    } else {
      kept.push_back(cases[i]);
    }
  }
  std::ranges::move(symptoms, std::back_inserter(kept));
  return {merge(std::move(kept), locations), ignored_causes.size()};
}

}  // namespace cudalink
