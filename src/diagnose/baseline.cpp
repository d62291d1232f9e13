#include "cudalink/diagnose/baseline.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

bool includes_all(const Strings& known, const Strings& found) {
  const std::set<std::string_view> sorted(known.begin(), known.end());
  return std::ranges::all_of(found, [&](const std::string& item) { return sorted.contains(item); });
}

bool is_about_kernels(RuleId rule) {
  return rule == RuleId::no_kernel_image || rule == RuleId::partial_kernel_coverage ||
         rule == RuleId::ptx_too_new;
}

class BaselineMatcher {
 public:
  BaselineMatcher(const Baseline& baseline, const Locations& now, std::size_t file_count)
      : baseline_(baseline), now_(now), then_(now), has_same_files_(baseline.file_count == file_count) {
    if (!baseline.working_folder.empty()) then_.working_folder = baseline.working_folder;
    for (const Baseline::Entry& entry : baseline.entries) {
      entries_.emplace(key_of(entry.subject, entry.subject.scanned), &entry);
      if (!entry.subject.scanned.empty()) entries_.emplace(key_of(entry.subject, ""), &entry);
    }
  }

  bool holds(const Finding& finding, const Case& found) const {
    const auto summary_holds_it = [&](const Baseline::Summary& summary) {
      return summary_holds(summary, finding, found);
    };
    return entries_hold(found) || std::ranges::any_of(baseline_.summaries, summary_holds_it);
  }

 private:
  // Narrows the entries that have to be compared path by path.
  static std::string key_of(const Subject& subject, const std::string& scanned) {
    return fmt("{}/{}/{}", base_name(tidy_path(subject.file)), base_name(subject.library),
               base_name(tidy_path(scanned)));
  }

  // The same file, or the same place in another checkout.
  bool is_same_file(const std::string& saved, const std::string& found) const {
    if (saved.empty() || found.empty()) return saved == found;
    const std::string before = fold_dots(then_.absolute(saved));
    const std::string after = fold_dots(now_.absolute(found));
    if (before == after || then_.relative(before) == now_.relative(after)) return true;
    // Without the folder of that run, only the end of a path can be compared.
    return baseline_.working_folder.empty() && before.ends_with("/" + now_.relative(after));
  }

  // A file's GPUs or symbols may be spread over several findings, so all its entries count together.
  bool entries_hold(const Case& found) const {
    const Subject& subject = found.subject;
    // A file at fault is known, whether it was scanned itself or only loaded by another.
    const std::string scanned = subject.scanned == subject.file ? "" : subject.scanned;
    bool is_listed = false;
    Subject known;
    for (auto [each, last] = entries_.equal_range(key_of(subject, scanned)); each != last; ++each) {
      const Baseline::Entry& entry = *each->second;
      if (entry.rule != rule_name(found.rule) || entry.severity < found.severity) continue;
      if (!is_same_file(entry.subject.file, subject.file)) continue;
      if (!scanned.empty() && !is_same_file(entry.subject.scanned, scanned)) continue;
      is_listed = true;
      std::ranges::copy(entry.subject.symbols, std::back_inserter(known.symbols));
      std::ranges::copy(entry.subject.gpus, std::back_inserter(known.gpus));
    }
    return is_listed && includes_all(known.symbols, subject.symbols) &&
           includes_all(known.gpus, subject.gpus);
  }

  bool lists(const Baseline::Summary& summary, const std::string& file) const {
    return std::ranges::any_of(summary.files,
                               [&](const std::string& saved) { return is_same_file(saved, file); });
  }

  bool summary_holds(const Baseline::Summary& summary, const Finding& finding, const Case& found) const {
    if (summary.rule != rule_name(found.rule) || summary.severity < found.severity) return false;
    const Subject& subject = found.subject;
    const auto mentions = [&](const std::string& name) { return summary.words.contains(base_name(name)); };

    // Of a missing library it named the library and each file that needs it, and of lost kernels each GPU.
    const bool named_all = found.rule == RuleId::library_not_found && !summary.has_cut_list;
    if (named_all && !subject.library.empty() && !mentions(subject.library)) return false;
    if (is_about_kernels(found.rule) && !std::ranges::all_of(subject.gpus, mentions)) return false;

    const auto is_listed = [&](const Case& other) { return lists(summary, other.subject.file); };
    if (!named_all && std::ranges::none_of(finding.cases, is_listed)) return false;
    // A file that it would not have named is taken for an old one only while no file was added or removed.
    const auto is_named = [&](const std::string& file) { return lists(summary, file) || mentions(file); };
    const bool holds_file = is_named(subject.file) || (has_same_files_ && !named_all);
    return holds_file && (subject.scanned.empty() || is_named(subject.scanned) || has_same_files_);
  }

  const Baseline& baseline_;
  const Locations& now_;
  Locations then_;
  bool has_same_files_;
  std::multimap<std::string, const Baseline::Entry*> entries_;
};

}  // namespace

std::size_t remove_known(const Baseline& baseline, const Locations& locations, std::size_t file_count,
                         Findings& findings) {
  const BaselineMatcher matcher(baseline, locations, file_count);
  std::size_t with_known_cases = 0;
  for (Finding& finding : findings) {
    Cases fresh;
    for (const Case& found : finding.cases) {
      if (!matcher.holds(finding, found)) fresh.push_back(found);
    }
    if (fresh.size() < finding.cases.size()) ++with_known_cases;
    finding.cases = std::move(fresh);
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.cases.empty(); });
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return with_known_cases;
}

}  // namespace cudalink
