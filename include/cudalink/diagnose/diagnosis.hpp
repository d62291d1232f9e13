#pragma once

#include "cudalink/analysis/analysis.hpp"
#include "cudalink/diagnose/policy.hpp"

namespace cudalink {

// What a run tells its user, in any format.
struct Report {
  // Runs the checks, and sets aside what the policy ignores.
  Report(const Facts& facts, const Policy& policy);

  std::size_t count(Severity severity) const;
  std::string_view verdict() const;
  // "1 error, 0 warnings in 101 files"
  std::string summary() const;
  // What was assumed or left out, so that nobody takes it for passed.
  Strings unchecked() const;
  // A named file could not be read, or nothing was inspected.
  bool is_incomplete() const;

  const Facts& facts;
  Findings findings;
  std::size_t ignored = 0;
};

}  // namespace cudalink
