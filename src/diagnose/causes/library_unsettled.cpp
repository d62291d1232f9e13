// Notes on libraries of Windows and macOS that do not stop a load here, but may on the real machine.

#include <algorithm>

#include "../loader_cases.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {
namespace {

Case note(RuleId rule, Subject subject, const std::string& cause, Problem problem) {
  return {.rule = rule,
          .severity = Severity::note,
          .confidence = Confidence::inferred,
          .subject = std::move(subject),
          .cause = {cause},
          .problem = std::move(problem)};
}

Subject requester_of(const Load& load, std::size_t index) {
  Subject subject = subject_of(load, *load.library(index).needed_by);
  subject.library = load.library(index).name;
  return subject;
}

}  // namespace

void check_library_unsettled(const Analysis& analysis, Cases& cases) {
  Cases elsewhere;
  Cases delayed;
  for (const Load& load : analysis.loads) {
    if (load.format() == FileType::elf) continue;
    for (const Stage& stage : load.stages) {
      for (const std::size_t index : load.step(stage).closure) {
        const Library& library = load.library(index);
        if (!library.rival.empty())
          cases.push_back(note(RuleId::library_shadowed, {.file = library.path(), .library = library.name},
                               library.name, AmbiguousLibrary{&library}));
        if (library.may_be_elsewhere) {
          const std::string system = load.format() == FileType::pe ? "Windows " : "macOS ";
          const std::string package = system + system_library(analysis.rules, library.name).name;
          elsewhere.push_back(note(RuleId::library_not_found, requester_of(load, index), package,
                                   LibraryElsewhere{&load, index}));
        } else if (library.delayed && library.is_missing()) {
          const RuleId rule = library.rejection ? RuleId::library_unloadable : RuleId::library_not_found;
          delayed.push_back(note(rule, requester_of(load, index), "delayed " + lower_case(library.name),
                                 DelayedLibraryMissing{&load, index}));
        }
      }
    }
  }
  for (Cases* notes : {&elsewhere, &delayed}) {
    std::ranges::stable_sort(*notes, {}, [](const Case& each) { return each.cause.name; });
    std::ranges::move(*notes, std::back_inserter(cases));
  }
}

}  // namespace cudalink
