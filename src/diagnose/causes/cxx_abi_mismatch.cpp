// A file and its library were built with different C++ ABIs of libstdc++.

#include "../loader_cases.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_cxx_abi_mismatch(const Analysis& analysis, Cases& cases) {
  for (const UnresolvedSymbols& unresolved : analysis.resolution.unresolved_symbols) {
    if (unresolved.kind == UnresolvedSymbols::Kind::cxx_abi)
      cases.push_back(case_of(analysis, unresolved, RuleId::cxx_abi_mismatch, CxxAbiMismatch{&unresolved}));
  }
}

}  // namespace cudalink
