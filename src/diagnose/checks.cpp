#include "cudalink/diagnose/checks.hpp"

#include <algorithm>

#include "../fixes/archive_fixes.hpp"
#include "../fixes/environment_fixes.hpp"

namespace cudalink {

std::string_view severity_name(Severity severity) {
  constexpr std::string_view names[] = {"note", "warning", "error"};
  return names[static_cast<int>(severity)];
}

std::string_view confidence_name(Confidence confidence) {
  constexpr std::string_view names[] = {"proven", "inferred", "confirmed"};
  return names[static_cast<int>(confidence)];
}

Findings run_checks(const Facts& facts) {
  Findings all;
  for (Check* check : all_checks()) check(facts, all);
  std::ranges::stable_sort(all, std::greater(), &Finding::severity);

  std::set<std::pair<std::string, std::string>> replaced;
  for (const Finding& finding : all) {
    for (const auto& [rule, file] : finding.replaces) replaced.emplace(rule, file);
  }
  Findings kept;
  std::set<std::pair<std::string, std::string>> causes;
  for (Finding& finding : all) {
    if (replaced.contains({finding.rule, finding.file}) || replaced.contains({finding.rule, ""})) continue;
    if (causes.emplace(finding.rule, finding.cause.empty() ? finding.message : finding.cause).second)
      kept.push_back(std::move(finding));
  }
  fit_to_environment(facts, kept);
  adapt_fixes_to_archives(facts, kept);
  return kept;
}

}  // namespace cudalink
