#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_driver_disagrees(const Facts& facts, Findings& findings) {
  for (const OwnLoad& own : facts.launch.own) {
    if (!own.disagrees()) continue;
    const std::string gpu = facts.target.gpus[own.gpu].label();
    const bool loaded = own.result.passed();
    Finding finding{
        .rule = "driver-disagrees",
        .severity = loaded ? Severity::warning : Severity::error,
        .confidence = Confidence::confirmed,
        .file = own.file,
        .message =
            fmt("THE DRIVER DISAGREES WITH THE PREDICTION: on {} it {} a fatbin of {} that was judged {}",
                gpu, loaded ? "loaded" : "refused", own.file, loaded ? "unusable" : "usable"),
        .evidence = {{"images", own.images}, {"the driver", own.result.describe(facts.rules)}},
        .fixes = {{"trust the driver, and report this output to cudalink's maintainers"}},
        .cause = own.file + gpu};
    if (!loaded)
      finding.fixes.insert(finding.fixes.begin(), {driver_error(facts.rules, own.result.code).remedy});
    findings.push_back(std::move(finding));
  }
}

}  // namespace cudalink
