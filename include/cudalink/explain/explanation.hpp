#pragma once

// From the errors in a text to their causes.

#include "cudalink/diagnose/diagnosis.hpp"
#include "cudalink/explain/log_reader.hpp"
#include "cudalink/explain/stated.hpp"
#include "cudalink/tables/causes.hpp"

namespace cudalink {

// Why a scan's silence does not rule a cause out.
struct ScanLimit {
  enum class Kind {
    no_framework,
    framework_broken,
    no_environment,
    no_kernels,
    no_gpu,
    no_driver,
    driver_not_asked,
    no_launch,
    needs_required_archs,
    not_in_files,
    releases_unknown,
    framework_absent,  // `name` is the framework
    name_unused,       // `name` is the library, symbol or version that the error names
    not_foreseen,
    package_absent,   // `name` is the package
    tool_unexamined,  // `name` is the tool
    has_passed,
    gpus_untried,
    other_gpu,  // `name` is the compute capability that the error names
    incomplete
  };

  Kind kind = Kind::not_in_files;
  std::string name;

  bool operator==(const ScanLimit&) const = default;
};

// What a scan knows of the library, symbol or version that an error names.
struct NameUse {
  enum class Kind { found_at, asked_for_by, used_by };

  Kind kind = Kind::found_at;
  std::string name;
  std::string file;
};

// A cause that may lie behind the errors.
struct Suspect {
  enum class Verdict {
    unweighed,  // there was no scan
    confirmed,
    superseded,  // the scan found a more exact cause
    hinted,      // it found only a note or a guess
    open,
    ruled_out
  };

  const Cause* cause = nullptr;
  std::vector<Sighting> sightings;  // those that it would explain
  Verdict verdict = Verdict::unweighed;
  std::vector<const Finding*> findings;  // that confirm it, supersede it or hint at it
  std::vector<ScanLimit> limits;         // that leave it open
  std::vector<NameUse> uses;             // that help to rule it out

  // Empty without a scan, and where the scan cannot tell.
  std::optional<bool> confirmed() const;
  // No known error points to it.
  bool is_inferred() const;
};

struct Explanation {
  std::vector<Sighting> sightings;
  std::vector<Suspect> suspects;  // likeliest first
  Stated stated;
  // Null without a scan. It must outlive this.
  const Diagnosis* scan = nullptr;
  // The scan's errors that no suspect accounts for.
  Findings other_findings;

  // The text has nothing that is known, or only lines that healthy installs print too.
  bool has_no_error() const;
};

Explanation explain_rule(const Cause& cause);
// `sightings` are the known errors of the text that the excerpts are from.
Explanation explain_text(const Rules& rules, std::vector<Sighting> sightings,
                         const std::vector<Excerpt>& excerpts);

// The error shows what the user meant to do, so it sets what a scan demands and may leave out. A request
// without paths is for an environment.
void fit_request(const Explanation& explanation, Request& request);
// Confirms or rules out each suspect. `rules` are those that the suspects point into.
void weigh(Explanation& explanation, const Rules& rules, const Diagnosis& scan);

}  // namespace cudalink
