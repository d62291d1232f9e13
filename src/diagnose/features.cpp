#include "features.hpp"

#include <algorithm>
#include <set>

namespace cudalink {
namespace {

// The others are about a whole package or machine, or about what the user demands.
bool is_about_one_load(RuleId rule) {
  using enum RuleId;
  constexpr RuleId rules[] = {library_not_found,          library_unloadable,       library_shadowed,
                              symbol_not_found,           symbol_version_not_found, cxx_abi_mismatch,
                              framework_version_mismatch, executable_stack};
  return std::ranges::contains(rules, rule);
}

}  // namespace

void soften_for_features(const Analysis& analysis, Cases& cases) {
  std::set<std::string_view> features;
  for (const Load& load : analysis.loads) {
    if (load.role.kind == Role::Kind::feature || load.role.kind == Role::Kind::optional)
      features.insert(load.input.shown);
  }
  const auto is_feature = [&](const std::string& file) { return features.contains(file); };
  for (Case& found : cases) {
    const Subject& subject = found.subject;
    const bool fails_only_features =
        subject.scanned.empty() ? is_feature(subject.file) : std::ranges::all_of(subject.scanned, is_feature);
    if (fails_only_features && is_about_one_load(found.rule))
      found.severity = std::min(found.severity, Severity::warning);
  }
}

}  // namespace cudalink
