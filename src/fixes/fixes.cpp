// Picks the fixes by the type of a finding's problem.

#include "cudalink/fixes/fixes.hpp"

#include "archives.hpp"
#include "problems.hpp"

namespace cudalink {

Fixes fixes_for(const Analysis& analysis, const Finding& finding) {
  Fixes fixes = std::visit([&](const auto& problem) { return cures(analysis, finding, problem); },
                           finding.lead().problem);
  for (Fix& fix : fixes) adapt_to_archives(analysis.locations, fix);
  return fixes;
}

}  // namespace cudalink
