#pragma once

#include "cudalink/tables/rules.hpp"

namespace cudalink {

// An error as programs print it, and what may lie behind it.
struct KnownError {
  static constexpr std::string_view table = "messages";
  static KnownError from(const Row& row);

  std::string name;
  Strings texts;   // phrases, as docs/explain.md describes them
  Strings causes;  // rule ids, likeliest first
  // `why` and `fixes` stand in for the first cause's own words.
  std::string why;
  Strings fixes;
  std::string note;
  std::string framework;  // the one that prints it, if only one does
  std::string package;    // the extension that it is about, if it names one
  // The word that a phrase's * stands in is the very library, symbol or version that is missing.
  bool names_missing = false;
  // doctor knows which releases have this defect, so its silence rules it out.
  bool by_release = false;
  std::optional<int> code;  // of the driver or runtime
};

// The messages, then the driver's and runtime's codes. Of two that match the same words, the first applies.
// Throws if one names a rule that does not exist.
std::vector<KnownError> known_errors(const Rules& rules);

}  // namespace cudalink
