#include "cudalink/explain/explanation.hpp"

#include <algorithm>
#include "inference.hpp"

namespace cudalink {
namespace {

bool is_harmless(const Sighting& sighting) { return sighting.error->is_harmless; }

// An error of the program's own may follow from a broken install, and hardly the other way round.
double weight_of(const KnownError& error, const std::vector<Sighting>& readings, bool has_strong_error) {
  if (error.is_inferred && has_strong_error) return 2;
  if (error.is_inferred && readings.front().error != &error) return 0.35;
  if (error.is_inferred) return error.is_weak ? 0.4 : 0.6;
  if (error.is_weak) return 0.45;
  return error.causes.front() == rule_name(RuleId::not_an_install_problem) ? 0.8 : 1;
}

// An error gives its weight to its first cause, half of that to its second, and so on. A cause has its best
// vote, so ten consequences do not outweigh their one root. Of two that are level the earlier one wins,
// unless its error names the later cause too.
double votes_for(const Suspect& suspect, const std::vector<Sighting>& readings, bool has_strong_error) {
  constexpr double for_being_foretold = 0.01;
  std::vector<double> votes;
  votes.reserve(suspect.sightings.size());
  for (const Sighting& sighting : suspect.sightings) {
    const Strings& causes = sighting.error->causes;
    const auto place = 1 + (std::ranges::find(causes, suspect.cause->rule) - causes.begin());
    votes.push_back(weight_of(*sighting.error, readings, has_strong_error) / static_cast<double>(place));
  }
  const auto best = std::ranges::max_element(votes);
  return *best + (best == votes.begin() ? 0 : for_being_foretold);
}

// PyTorch's messages name the folders of the machine that built it, which ran the same system.
bool is_from_windows(const std::vector<Excerpt>& excerpts) {
  bool has_windows_sign = false;
  for (const Excerpt& excerpt : excerpts) {
    const std::string text = lower_case(excerpt.text);
    const auto holds = [&](std::string_view sign) { return text.contains(sign); };
    if (std::ranges::any_of(
            Strings{".so:", ".so.", " /usr/", "\"/usr/", "\"/home/", " /home/", "/lib/python3."}, holds))
      return false;
    const Strings signs{".dll",
                        ".pyd",
                        ".exe ",
                        ".exe'",
                        ".lib'",
                        "winerror",
                        "c:\\",
                        "\\site-packages",
                        "error lnk",
                        "error c1",
                        "error c2",
                        "error msb",
                        "is not recognized",
                        ". error code 127"};
    has_windows_sign = has_windows_sign || std::ranges::any_of(signs, holds);
  }
  return has_windows_sign || runs_on_windows;
}

}  // namespace

std::optional<bool> Suspect::confirmed() const {
  if (verdict != Verdict::confirmed && verdict != Verdict::ruled_out) return std::nullopt;
  return verdict == Verdict::confirmed;
}

bool Explanation::has_no_error() const {
  return suspects.empty() || (!sightings.empty() && std::ranges::all_of(sightings, is_harmless));
}

Explanation explain_rule(const Cause& cause) { return {.suspects = {{&cause}}}; }

bool Suspect::is_inferred() const {
  return verdict != Verdict::confirmed && !sightings.empty() &&
         std::ranges::all_of(sightings, [](const Sighting& each) { return each.error->is_inferred; });
}

Explanation explain_text(const Rules& rules, std::vector<Sighting> sightings,
                         const std::vector<Excerpt>& excerpts) {
  const bool has_strong_error =
      std::ranges::any_of(sightings, [](const Sighting& each) { return !each.error->is_weak; });
  const std::vector<Sighting> readings = infer_sightings(rules, excerpts, sightings);
  std::ranges::copy(readings, std::back_inserter(sightings));
  std::ranges::stable_sort(sightings, {}, &Sighting::line);

  if (!std::ranges::all_of(sightings, is_harmless)) std::erase_if(sightings, is_harmless);

  std::vector<Suspect> suspects;
  for (const Sighting& sighting : sightings) {
    for (const std::string& rule : sighting.error->causes) {
      const Cause* cause = find_cause(rules, rule);
      const auto known = std::ranges::find(suspects, cause, &Suspect::cause);
      (known == suspects.end() ? suspects.emplace_back(cause) : *known).sightings.push_back(sighting);
    }
  }
  std::ranges::stable_sort(suspects, std::greater(), [&](const Suspect& suspect) {
    return votes_for(suspect, readings, has_strong_error);
  });
  Stated stated = read_stated(rules, excerpts, sightings);
  stated.is_from_windows = is_from_windows(excerpts);
  return {std::move(sightings), std::move(suspects), std::move(stated)};
}

}  // namespace cudalink
