#pragma once

// Why a file's symbols do not bind.

#include "cudalink/analysis/analysis.hpp"

namespace cudalink {

// The wrong copy of a library wins, and lacks them.
struct SymbolsShadowed {
  const UnresolvedSymbols* unresolved = nullptr;
};

struct VersionsNotFound {
  const UnresolvedSymbols* unresolved = nullptr;
};

struct CxxAbiMismatch {
  const UnresolvedSymbols* unresolved = nullptr;
};

struct DeviceLinkMissing {
  const UnresolvedSymbols* unresolved = nullptr;
};

struct SymbolsNotFound {
  const UnresolvedSymbols* unresolved = nullptr;
};

}  // namespace cudalink
