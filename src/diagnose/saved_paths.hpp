#pragma once

#include "cudalink/diagnose/baseline.hpp"

namespace cudalink {

// Compares the paths of a baseline with those of this run, which may be in another checkout.
class SavedPaths {
 public:
  SavedPaths(const Baseline& baseline, const Locations& now);

  bool is_same_file(const std::string& saved, const std::string& found) const;

 private:
  const Locations& now_;
  Locations then_;
  bool knows_working_folder_;
};

}  // namespace cudalink
