#include "cudalink/diagnose/baseline.hpp"

#include <algorithm>

#include "baseline_summaries.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

bool includes_all(const Strings& known, const Strings& found) {
  const std::set<std::string_view> sorted(known.begin(), known.end());
  return std::ranges::all_of(found, [&](const std::string& item) { return sorted.contains(item); });
}

class EntryMatcher {
 public:
  EntryMatcher(const Baseline& baseline, const SavedPaths& paths) : paths_(paths) {
    for (const Baseline::Entry& entry : baseline.entries) {
      places_.emplace(key_of(entry.subject, ""), Place{&entry, ""});
      for (const std::string& scanned : entry.subject.scanned)
        places_.emplace(key_of(entry.subject, scanned), Place{&entry, scanned});
    }
  }

  bool holds(const Case& found) const {
    // A file at fault is known, whether it was scanned itself or only loaded by another.
    const auto held_for = [&](const std::string& scanned) {
      return scanned == found.subject.file || holds(found, scanned);
    };
    return holds(found, "") && std::ranges::all_of(found.subject.scanned, held_for);
  }

 private:
  // An entry, for one of its scanned files or for none.
  struct Place {
    const Baseline::Entry* entry;
    std::string scanned;
  };

  // Narrows the entries that have to be compared path by path.
  static std::string key_of(const Subject& subject, const std::string& scanned) {
    return fmt("{}/{}/{}", base_name(tidy_path(subject.file)), base_name(subject.library),
               base_name(tidy_path(scanned)));
  }

  // A file's GPUs or symbols may be spread over several findings, so all its entries count together.
  bool holds(const Case& found, const std::string& scanned) const {
    const Subject& subject = found.subject;
    bool is_listed = false;
    Subject known;
    for (auto [each, last] = places_.equal_range(key_of(subject, scanned)); each != last; ++each) {
      const Baseline::Entry& entry = *each->second.entry;
      if (entry.rule != rule_name(found.rule) || entry.severity < found.severity) continue;
      if (!paths_.is_same_file(entry.subject.file, subject.file) ||
          !paths_.is_same_file(each->second.scanned, scanned))
        continue;
      is_listed = true;
      std::ranges::copy(entry.subject.symbols, std::back_inserter(known.symbols));
      std::ranges::copy(entry.subject.gpus, std::back_inserter(known.gpus));
    }
    return is_listed && includes_all(known.symbols, subject.symbols) &&
           includes_all(known.gpus, subject.gpus);
  }

  const SavedPaths& paths_;
  std::multimap<std::string, Place> places_;
};

}  // namespace

std::size_t remove_known(const Baseline& baseline, const Locations& locations, std::size_t file_count,
                         Findings& findings) {
  const SavedPaths paths(baseline, locations);
  const EntryMatcher entries(baseline, paths);
  const SummaryMatcher summaries(baseline, paths, file_count);
  std::size_t with_known_cases = 0;
  for (Finding& finding : findings) {
    const std::vector<bool> is_summarised = summaries.known_cases(finding);
    Cases fresh;
    for (std::size_t i = 0; i < finding.cases.size(); ++i) {
      if (!is_summarised[i] && !entries.holds(finding.cases[i])) fresh.push_back(std::move(finding.cases[i]));
    }
    if (fresh.size() < finding.cases.size()) ++with_known_cases;
    finding.cases = std::move(fresh);
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.cases.empty(); });
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return with_known_cases;
}

}  // namespace cudalink
