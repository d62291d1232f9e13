#include "cudalink/tables/causes.hpp"

#include <algorithm>

namespace cudalink {

Cause Cause::from(const Row& row) {
  return {row.text("rule"), row.text("summary"), row.text("details"), row.list("fixes"), row.list("needs")};
}

Strings rule_ids(const Rules& rules) {
  Strings ids;
  for (const Cause& cause : rules.all<Cause>()) ids.push_back(cause.rule);
  return ids;
}

const Cause* find_cause(const Rules& rules, std::string_view rule) {
  const auto& causes = rules.all<Cause>();
  const auto found = std::ranges::find(causes, rule, &Cause::rule);
  return found == causes.end() ? nullptr : &*found;
}

}  // namespace cudalink
