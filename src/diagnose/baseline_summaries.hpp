#pragma once

// A report without subjects has one file for each finding, and names some more in its text. What it names is
// compared. A file that it would not have named is taken for an old one, unless files have been added since.

#include <map>

#include "saved_paths.hpp"

namespace cudalink {

class SummaryMatcher {
 public:
  SummaryMatcher(const Baseline& baseline, const SavedPaths& paths, std::size_t file_count);

  // For each of the finding's cases, whether the baseline holds it.
  std::vector<bool> known_cases(const Finding& finding) const;

 private:
  using Summary = Baseline::Summary;

  bool lists(const Summary& summary, const std::string& file) const;
  bool names(const Summary& summary, const std::string& file) const;
  bool holds(const Summary& summary, bool is_of_same_finding, const Case& found) const;

  const SavedPaths& paths_;
  bool files_were_added_;
  std::multimap<std::string, const Summary*> by_file_name_;
  std::multimap<std::string_view, const Summary*> by_library_;
};

}  // namespace cudalink
