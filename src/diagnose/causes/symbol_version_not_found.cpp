// A library is older than the one that its user was built against.

#include "../loader_cases.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_symbol_version_not_found(const Analysis& analysis, Cases& cases) {
  for (const UnresolvedSymbols& unresolved : analysis.resolution.unresolved_symbols) {
    if (unresolved.kind != UnresolvedSymbols::Kind::version) continue;
    Case& found = cases.emplace_back(
        case_of(analysis, unresolved, RuleId::symbol_version_not_found, VersionsNotFound{&unresolved}));
    found.cause = {.path = unresolved.load->library(*unresolved.provider).path()};
  }
}

}  // namespace cudalink
