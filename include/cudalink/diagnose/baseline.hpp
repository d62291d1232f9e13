#pragma once

// An earlier report, whose findings do not fail a run.

#include <set>

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

struct Baseline {
  // One subject of a finding.
  struct Entry {
    std::string rule;
    Severity severity = Severity::error;
    Subject subject;
  };

  // A finding of a report without subjects. That had one `file`, and named some of the others in its text.
  struct Summary {
    std::string rule;
    Severity severity = Severity::error;
    Strings files;
    std::set<std::string> words;  // of its message and evidence, without folders
    bool has_cut_list = false;    // "a, b and 3 more"
  };

  std::string path;            // empty if there is no baseline
  std::string working_folder;  // of the run that saved it; empty if it does not say
  std::vector<Entry> entries;
  std::vector<Summary> summaries;
  std::size_t file_count = 0;
};

// Takes the cases that the baseline holds out of the findings. Returns how many findings had some.
std::size_t remove_known(const Baseline& baseline, const Locations& locations, std::size_t file_count,
                         Findings& findings);

}  // namespace cudalink
