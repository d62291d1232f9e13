// The driver took a scanned file's fatbin otherwise than was predicted.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_driver_disagrees(const Analysis& analysis, Cases& cases) {
  if (!analysis.fit) return;
  for (const OwnLoad& own : analysis.fit->own_fatbins) {
    if (!own.disagrees()) continue;
    const Gpu& gpu = analysis.target().gpus[own.gpu];
    cases.push_back({.rule = RuleId::driver_disagrees,
                     .severity = own.result.passed() ? Severity::warning : Severity::error,
                     .confidence = Confidence::confirmed,
                     .subject = {.file = own.file, .gpus = {gpu.capability()}},
                     .cause = {gpu.capability(), own.file},
                     .problem = DriverDisagrees{&own}});
  }
}

}  // namespace cudalink
