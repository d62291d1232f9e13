#include "baseline_summaries.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

bool mentions(const Baseline::Summary& summary, const std::string& name) {
  return summary.words.contains(base_name(name));
}

// Of missing libraries it named each, and each file that needs one, up to a few.
bool names_all_files(const Baseline::Summary& summary) {
  return summary.rule == rule_name(RuleId::library_not_found) && !summary.has_cut_list;
}

// Whether it speaks of the same libraries, symbols or GPUs, for the rules whose text says which.
bool names_what_is_lacking(const Baseline::Summary& summary, const Case& found) {
  const Subject& subject = found.subject;
  const auto is_mentioned = [&](const std::string& name) { return mentions(summary, name); };
  // Mach-O's error has an underscore before the symbol, and that of Windows has an ordinal without its "#".
  const auto is_symbol_mentioned = [&](const std::string& symbol) {
    return is_mentioned(symbol) || is_mentioned("_" + symbol) ||
           (symbol.starts_with('#') && is_mentioned(symbol.substr(1)));
  };
  switch (found.rule) {
    case RuleId::library_not_found: return summary.has_cut_list || is_mentioned(subject.library);
    case RuleId::symbol_not_found:
      return std::holds_alternative<DeviceLinkMissing>(found.problem) ||
             std::ranges::any_of(subject.symbols, is_symbol_mentioned);
    case RuleId::no_kernel_image:
    case RuleId::partial_kernel_coverage:
    case RuleId::ptx_too_new:
    case RuleId::required_arch_missing:
    case RuleId::surplus_arch: return std::ranges::all_of(subject.gpus, is_mentioned);
    default: return true;
  }
}

}  // namespace

SummaryMatcher::SummaryMatcher(const Baseline& baseline, const SavedPaths& paths, std::size_t file_count)
    : paths_(paths), files_were_added_(file_count > baseline.file_count) {
  for (const Summary& summary : baseline.summaries) {
    for (const std::string& file : summary.files) by_file_name_.emplace(base_name(tidy_path(file)), &summary);
    if (!names_all_files(summary)) continue;
    for (const std::string& word : summary.words) by_library_.emplace(word, &summary);
  }
}

bool SummaryMatcher::lists(const Summary& summary, const std::string& file) const {
  return std::ranges::any_of(summary.files,
                             [&](const std::string& saved) { return paths_.is_same_file(saved, file); });
}

bool SummaryMatcher::names(const Summary& summary, const std::string& file) const {
  if (lists(summary, file)) return true;
  // Its text has no folders, so an added namesake of its own file is no match.
  const auto is_namesake = [&](const std::string& saved) { return base_name(saved) == base_name(file); };
  return mentions(summary, file) && !(files_were_added_ && std::ranges::any_of(summary.files, is_namesake));
}

bool SummaryMatcher::holds(const Summary& summary, bool is_of_same_finding, const Case& found) const {
  if (summary.rule != rule_name(found.rule) || summary.severity < found.severity) return false;
  if (!names_what_is_lacking(summary, found)) return false;
  const bool may_have_left_it_out = is_of_same_finding && !names_all_files(summary) && !files_were_added_;
  if (!names(summary, found.subject.file) && !may_have_left_it_out) return false;
  return !files_were_added_ || std::ranges::all_of(found.subject.scanned, [&](const std::string& file) {
    return names(summary, file);
  });
}

std::vector<bool> SummaryMatcher::known_cases(const Finding& finding) const {
  // The summaries that may bear on it, and for each whether its file is one of the finding's.
  std::map<const Summary*, bool> candidates;
  for (const Case& found : finding.cases) {
    for (auto [each, last] = by_library_.equal_range(base_name(found.subject.library)); each != last; ++each)
      candidates.try_emplace(each->second, false);
    for (auto [each, last] = by_file_name_.equal_range(base_name(tidy_path(found.subject.file)));
         each != last; ++each) {
      if (lists(*each->second, found.subject.file)) candidates[each->second] = true;
    }
  }
  std::vector<bool> known;
  for (const Case& found : finding.cases) {
    known.push_back(std::ranges::any_of(
        candidates, [&](const auto& candidate) { return holds(*candidate.first, candidate.second, found); }));
  }
  return known;
}

}  // namespace cudalink
