// The cuDNN, NCCL, cuBLAS or nvJitLink that loads is older than a package requires.
#include <algorithm>

#include "../loader_cases.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {
namespace {

bool is_at_fault(const OldLibrary& old, const UnresolvedSymbols& unresolved) {
  return unresolved.provider && unresolved.load->library(*unresolved.provider).binary == old.library().binary;
}

}  // namespace

void check_library_too_old(const Analysis& analysis, Cases& cases) {
  const std::vector<UnresolvedSymbols>& all_unresolved = analysis.resolution.unresolved_symbols;
  for (const OldLibrary& old : analysis.resolution.old_libraries) {
    const auto shows_better_copy = [&](const UnresolvedSymbols& unresolved) {
      return unresolved.shadow && unresolved.shadow->winner.path == old.library().path();
    };
    // library-shadowed has the proof and the same cure.
    if (std::ranges::any_of(all_unresolved, shows_better_copy)) continue;
    LibraryTooOld problem{.old = &old,
                          .is_refused = old.product->refused_when_older && old.load->extension == nullptr};
    Case found{.rule = RuleId::library_too_old,
               .severity = problem.is_refused ? Severity::error : Severity::warning,
               .confidence = Confidence::inferred,
               .subject = subject_of(*old.load, old.index),
               .cause = {old.product->name, old.library().path(), old.library().binary}};
    found.subject.library = old.library().name;
    for (const UnresolvedSymbols& unresolved : all_unresolved) {
      if (is_at_fault(old, unresolved) && unresolved.at_load) stand_in_for(unresolved, found, problem.error);
    }
    if (problem.error) found.confidence = Confidence::proven;
    found.problem = problem;
    cases.push_back(std::move(found));
  }
}

}  // namespace cudalink
