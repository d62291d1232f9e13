#pragma once

#include "cudalink/tables/rules.hpp"

namespace cudalink {

// What a rule id stands for.
struct Cause {
  static constexpr std::string_view table = "causes";
  static Cause from(const Row& row);

  std::string rule;
  std::string summary;
  std::string details;
  Strings fixes;  // each may end in ": `COMMAND`"
  Strings needs;  // what a scan must have had before its silence rules the cause out
};

Strings rule_ids(const Rules& rules);
// Null if there is no such rule.
const Cause* find_cause(const Rules& rules, std::string_view rule);

}  // namespace cudalink
