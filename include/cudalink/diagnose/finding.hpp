#pragma once

#include "cudalink/base/text.hpp"

namespace cudalink {

enum class Severity { note, warning, error };
enum class Confidence { proven, inferred, confirmed };

std::string_view severity_name(Severity severity);
std::string_view confidence_name(Confidence confidence);

struct Evidence {
  std::string label;
  std::string text;
};

struct Fix {
  std::string description;
  std::string command;  // ready to paste; empty where no command does it
};

struct Finding {
  struct Other {
    std::string rule;
    std::string file;  // empty: of any file
  };

  std::string rule;
  Severity severity = Severity::error;
  Confidence confidence = Confidence::proven;
  std::string file;
  std::string message;
  std::vector<Evidence> evidence;
  std::vector<Fix> fixes;  // alternatives, best first
  // Findings of one rule with the same cause are one. The message serves when this is empty.
  std::string cause;
  // The more general findings that this one stands in for.
  std::vector<Other> replaces;
};

using Findings = std::vector<Finding>;

}  // namespace cudalink
