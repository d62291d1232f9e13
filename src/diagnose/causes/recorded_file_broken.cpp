// A native file that a package's RECORD lists has gone, is cut off or cannot be read.
#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {
namespace {

// Then reinstalling its package is the fix of another finding already.
bool fails_a_load(const Analysis& analysis, const BrokenFile& file) {
  const auto is_missed = [&](const MissingLibrary& missing) {
    const Library& library = missing.library();
    return missing.excuse == Excuse::none &&
           (library.rejection ? library.rejection->file.path == file.path
                              : base_name(library.name) == base_name(file.path));
  };
  return std::ranges::any_of(analysis.resolution.missing_libraries, is_missed) ||
         std::ranges::contains(analysis.unexamined.libraries, file.path, &FileProblem::file) ||
         std::ranges::any_of(analysis.python->frameworks, [&](const Framework* framework) {
           return !framework->lost_module.empty() && is_inside(file.path, framework->folder());
         });
}

// As in an image that was slimmed by deleting the wheels' copies of the system's libraries.
bool is_loaded_from_elsewhere(const Analysis& analysis, const BrokenFile& file) {
  return std::ranges::any_of(analysis.loads, [&](const Load& load) {
    return std::ranges::any_of(load.loaded(), [&](std::size_t index) {
      return base_name(load.library(index).path()) == base_name(file.path);
    });
  });
}

Severity severity_of(const Analysis& analysis, const BrokenFile& file) {
  if (!file.is_needed && is_loaded_from_elsewhere(analysis, file)) return Severity::note;
  if (file.bears_on_gpu && file.is_needed) return Severity::error;
  return file.bears_on_gpu || file.is_needed ? Severity::warning : Severity::note;
}

}  // namespace

void check_recorded_file_broken(const Analysis& analysis, Cases& cases) {
  if (!analysis.python) return;
  std::vector<const Distribution*> told;
  for (const BrokenFile& file : analysis.python->broken_files) {
    if (fails_a_load(analysis, file)) told.push_back(file.owner);
  }
  for (const BrokenFile& file : analysis.python->broken_files) {
    if (std::ranges::contains(told, file.owner)) continue;
    cases.push_back({.rule = file.damage ? RuleId::damaged_file : RuleId::library_not_found,
                     .severity = severity_of(analysis, file),
                     .subject = {.file = file.path, .package = file.owner->name},
                     .cause = {"files of " + file.owner->name},
                     .problem = RecordedFileBroken{&file}});
  }
}

}  // namespace cudalink
