// No loaded file defines a symbol.

#include "../loader_cases.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_symbol_not_found(const Analysis& analysis, Cases& cases) {
  for (const UnresolvedSymbols& unresolved : analysis.resolution.unresolved_symbols) {
    if (unresolved.kind == UnresolvedSymbols::Kind::device_link) {
      Case& found = cases.emplace_back(
          case_of(analysis, unresolved, RuleId::symbol_not_found, DeviceLinkMissing{&unresolved}));
      found.cause.name = "device link";
    } else if (unresolved.kind == UnresolvedSymbols::Kind::symbol) {
      Case& found = cases.emplace_back(
          case_of(analysis, unresolved, RuleId::symbol_not_found, SymbolsNotFound{&unresolved}));
      // Files that lack the same symbols have one cause.
      found.cause = {join(found.subject.symbols, " ")};
    }
  }
}

}  // namespace cudalink
