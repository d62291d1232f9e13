// A framework whose own module has gone, so that there is no import to simulate.

#include "../../fixes/installer.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {

void check_framework_file_lost(const Facts& facts, Findings& findings) {
  if (!facts.python) return;
  for (const Framework* framework : facts.python->frameworks) {
    if (framework->lost_module.empty()) continue;
    findings.push_back({.rule = "library-not-found",
                        .file = framework->lost_module,
                        .message = fmt("{} cannot be imported: its module {} has gone", framework->label(),
                                       base_name(framework->lost_module)),
                        .evidence = {{"installed as", framework->lost_module}},
                        .fixes = fixes_by_cuda_build(facts, *framework)});
  }
}

}  // namespace cudalink
