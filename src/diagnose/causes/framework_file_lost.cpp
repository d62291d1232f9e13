// A framework's own module has gone.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_framework_file_lost(const Analysis& analysis, Cases& cases) {
  if (!analysis.python) return;
  for (const Framework* framework : analysis.python->frameworks) {
    if (framework->lost_module.empty()) continue;
    cases.push_back({.rule = RuleId::library_not_found,
                     .subject = {.file = framework->lost_module,
                                 .package = framework->package_name(),
                                 .library = framework->lost_module},
                     .cause = {.path = framework->lost_module},
                     .problem = FrameworkModuleLost{framework}});
  }
}

}  // namespace cudalink
