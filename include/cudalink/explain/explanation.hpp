#pragma once

// From the errors in a text to their causes.

#include "cudalink/diagnose/diagnosis.hpp"
#include "cudalink/explain/log_reader.hpp"
#include "cudalink/tables/causes.hpp"

namespace cudalink {

// A cause that may lie behind the errors.
struct Suspect {
  const Cause* cause = nullptr;
  std::vector<Sighting> sightings;  // those that it would explain
  std::string message;
  std::vector<Evidence> evidence;
  std::vector<Fix> fixes;
  std::optional<bool> confirmed;  // empty without a scan, and where the scan cannot tell
};

struct Explanation {
  std::vector<Sighting> sightings;
  std::vector<Suspect> suspects;  // likeliest first
  bool scanned = false;
  // The scan's errors that no suspect accounts for, and the paths that it could not read.
  Findings other_findings;
  std::vector<FileProblem> problems;
};

// Reads the tables' way to write a fix: "what to do: `command`".
std::vector<Fix> fixes_from(const Strings& written);

Explanation explain_rule(const Cause& cause);
Explanation explain_sightings(const Rules& rules, std::vector<Sighting> sightings);

// The error shows what the user meant to do, so it sets what a scan demands and may leave out. A
// request without paths is for an environment.
void fit_request(const Explanation& explanation, Request& request);
// Confirms or rules out each suspect. `rules` are those that the suspects point into.
void weigh(Explanation& explanation, const Rules& rules, const Report& report);

}  // namespace cudalink
