// A file's kernels are not built for exactly the architectures that the user demands.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_required_archs(const Analysis& analysis, Cases& cases) {
  if (!analysis.required_archs) return;
  for (const ArchVerdict& verdict : analysis.required_archs->verdicts) {
    const KernelFile& file = *verdict.file;
    const auto add = [&](RuleId rule, const Strings& images, Problem problem) {
      if (images.empty()) return;
      cases.push_back({.rule = rule,
                       .subject = {.file = file.shown, .binary = file.binary, .gpus = images},
                       .cause = {.path = file.shown, .binary = file.binary},
                       .problem = std::move(problem)});
    };
    Strings missing;
    for (const MissingImage& image : verdict.missing) missing.push_back(image.name());
    add(RuleId::required_arch_missing, missing, RequiredArchsMissing{&verdict});
    Strings surplus;
    for (const auto& [image, bytes] : verdict.surplus_bytes) surplus.push_back(image);
    add(RuleId::surplus_arch, surplus, SurplusArchs{&verdict});
  }
}

}  // namespace cudalink
