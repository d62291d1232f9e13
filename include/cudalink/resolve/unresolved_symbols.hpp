#pragma once

#include "cudalink/resolve/copies.hpp"

namespace cudalink {

// The symbols and versions that one file lacks for one reason.
struct Gap {
  enum class Kind {
    shadowed,     // a losing copy of the provider has them
    version,      // the provider lacks the version itself
    cxx_abi,      // they exist under libstdc++'s other ABI
    device_link,  // nvcc -dlink would have defined them
    symbol,
    left_to_host  // a library scanned alone, with no sign that anything is wrong
  };

  Kind kind = Kind::symbol;
  const Load* load = nullptr;
  Stage stage;
  std::size_t user = 0;
  std::optional<std::size_t> provider;  // where they were expected
  // The format lets no other library define them.
  bool is_bound_to_provider = false;
  Strings versions;
  std::vector<const Import*> symbols;
  bool at_load = false;
  // False when a host that is not known could still define them.
  bool certain = true;
  std::optional<Shadow> shadow;
  // Mangled: the first symbol's twin, or else its other signatures.
  Strings relatives;
  // A copy of the provider, off the search path, that has the versions or the symbols bound to it.
  std::string nearby_copy;
};

// A part of a library, such as cuDNN, that is not of the release of the library that opens it.
struct MixedRelease {
  const Load* load = nullptr;
  std::size_t opener = 0;
  std::size_t part = 0;
  // Empty where the file names do not say.
  std::optional<Version> opener_version;
  std::optional<Version> part_version;
  std::optional<Shadow> shadow;
};

std::vector<Gap> find_gaps(Context& context, const std::vector<Load>& loads);
std::vector<MixedRelease> find_mixed_releases(Context& context, const std::vector<Load>& loads);

}  // namespace cudalink
