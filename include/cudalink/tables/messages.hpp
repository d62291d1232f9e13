#pragma once

#include "cudalink/tables/compiler_users.hpp"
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
  Strings windows_fixes;  // empty if those above serve there too
  std::string note;
  std::string framework;  // the one that prints it, if only one does
  std::string package;    // the extension that it is about, if it names one
  // The word that a phrase's * stands in is the very library, symbol or version that is missing.
  bool names_missing = false;
  // doctor knows which releases have this defect, so its silence rules it out.
  bool by_release = false;
  std::optional<int> code;  // of the driver or runtime
  Strings libraries;        // globs for those that it is about
  std::optional<ToolKind> tool;
  // A scan makes the very check that gives this error.
  bool is_foreseen = false;
  // It follows from other errors, or says little.
  bool is_weak = false;
  // Healthy installs print it too.
  bool is_harmless = false;
  // It is no text that is known, but a reading of one.
  bool is_inferred = false;
};

struct WordClass {
  static constexpr std::string_view table = "word_classes";
  static WordClass from(const Row& row) { return {row.text("name"), row.list("words")}; }

  std::string name;
  Strings words;
};

// What words of certain classes mean when they stand together.
struct Inference {
  static constexpr std::string_view table = "inferences";
  static Inference from(const Row& row);

  KnownError error;
  Strings in_line;
  Strings in_text;
  Strings unless;
  Strings outranks;
};

// Throws if one names a rule or a class that does not exist.
const std::vector<Inference>& inferences(const Rules& rules);

// The messages, then the driver's and runtime's codes. Of two that match the same words, the first applies.
// Throws if one names a rule that does not exist.
std::vector<KnownError> known_errors(const Rules& rules);

}  // namespace cudalink
