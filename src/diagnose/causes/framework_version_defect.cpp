// The installed release has a fault that CUDA is often blamed for. These are notes, since most programs never
// meet them.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_framework_version_defect(const Analysis& analysis, Cases& cases) {
  if (!analysis.python) return;
  for (const Framework* framework : analysis.python->frameworks) {
    const auto release = release_in(framework->version);
    if (!release) continue;
    std::vector<const FrameworkDefect*> defects;
    Version cured_in;
    for (const FrameworkDefect& defect : analysis.rules.all<FrameworkDefect>()) {
      if (defect.framework != framework->row->name || release < defect.first_release ||
          *release >= defect.fixed_in)
        continue;
      defects.push_back(&defect);
      cured_in = std::max(cured_in, defect.fixed_in);
    }
    for (const FrameworkDefect* defect : defects) {
      cases.push_back({.rule = RuleId::framework_version_defect,
                       .severity = Severity::note,
                       .subject = {.file = framework->folder(), .package = framework->package_name()},
                       .cause = {.name = defect->error},
                       .problem = ReleaseHasDefect{framework, defect, cured_in}});
    }
  }
}

}  // namespace cudalink
