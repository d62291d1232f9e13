#pragma once

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// Which findings the user does not want to see, and which fail the run.
struct Policy {
  std::string fail_on = "error";
  Strings ignore;  // RULE or RULE:GLOB

  // Throws, with a suggestion, at a rule id that does not exist.
  void validate(const Rules& rules) const;
  bool ignores(const Case& found, const Locations& locations) const;
  bool fails(const Findings& findings) const;
};

}  // namespace cudalink
