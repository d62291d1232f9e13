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

// Which cases a more exact one stands in for.
class Supersessions {
 public:
  Supersessions(const Cases& cases, const std::vector<bool>& ignored) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      for (const auto& [rule, file] : cases[i].supersedes) {
        // To ignore a cause is to ignore what it does to its own files, but not what is found in any other.
        if (ignored[i] && file.empty()) continue;
        Severity& highest = severities_[{rule, file}];
        highest = std::max(highest, cases[i].severity);
      }
    }
  }

  // A case that is less severe never does, or a warning could hide an error.
  bool covers(const Case& found) const {
    const auto by_file = [&](const std::string& file) {
      const auto highest = severities_.find({found.rule, file});
      return highest != severities_.end() && highest->second >= found.severity;
    };
    return by_file(found.subject.file) || by_file("");
  }

 private:
  std::map<std::pair<RuleId, std::string>, Severity> severities_;
};

}  // namespace

Triage triage(Cases cases, const Policy& policy, const Locations& locations) {
  // So the first case of each finding is its most severe, and the findings come out in that order too.
  std::ranges::stable_sort(cases, std::greater(), &Case::severity);
  const std::vector<bool> ignored = which_are_ignored(cases, policy, locations);
  const Supersessions supersessions(cases, ignored);

  Findings findings;
  std::map<MergeKey, std::size_t> places;
  std::set<MergeKey> ignored_causes;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (supersessions.covers(cases[i])) continue;
    if (ignored[i]) {
      ignored_causes.insert(merge_key_of(cases[i]));
      continue;
    }
    const auto [place, is_new] = places.try_emplace(merge_key_of(cases[i]), findings.size());
    if (is_new) findings.push_back({.id = finding_id(cases[i], locations)});
    findings[place->second].cases.push_back(std::move(cases[i]));
  }
  return {std::move(findings), ignored_causes.size()};
}

}  // namespace cudalink
