#include "cudalink/explain/explanation.hpp"

#include <algorithm>

namespace cudalink {
namespace {

// Each error gives a whole vote to its first cause, half of one to its second, and so on.
double votes_for(const Suspect& suspect) {
  double votes = 0;
  for (const Sighting& sighting : suspect.sightings) {
    const Strings& causes = sighting.error->causes;
    votes += 1 / static_cast<double>(1 + (std::ranges::find(causes, suspect.cause->rule) - causes.begin()));
  }
  return votes;
}

}  // namespace

std::optional<bool> Suspect::confirmed() const {
  if (verdict != Verdict::confirmed && verdict != Verdict::ruled_out) return std::nullopt;
  return verdict == Verdict::confirmed;
}

Explanation explain_rule(const Cause& cause) { return {.suspects = {{&cause}}}; }

Explanation explain_sightings(const Rules& rules, std::vector<Sighting> sightings) {
  std::vector<Suspect> suspects;
  for (const Sighting& sighting : sightings) {
    for (const std::string& rule : sighting.error->causes) {
      const Cause* cause = find_cause(rules, rule);
      const auto known = std::ranges::find(suspects, cause, &Suspect::cause);
      (known == suspects.end() ? suspects.emplace_back(cause) : *known).sightings.push_back(sighting);
    }
  }
  std::ranges::stable_sort(suspects, std::greater(), votes_for);
  return {std::move(sightings), std::move(suspects)};
}

}  // namespace cudalink
