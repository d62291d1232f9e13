// A file is cut off, malformed or past a limit.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_damaged_file(const Analysis& analysis, Cases& cases) {
  const auto add = [&](const FileProblem& problem) {
    cases.push_back(
        {.rule = RuleId::damaged_file,
         .subject = {.file = problem.file},
         .cause = {.path = problem.file},
         .problem = DamagedFile{&problem},
         .supersedes = {{RuleId::no_device_code, problem.file},
                        {RuleId::library_unloadable, analysis.locations.absolute(problem.file)}}});
  };
  // An input that cannot be read at all is no finding: it leaves the run incomplete.
  for (const FileProblem& problem : analysis.unexamined.inputs) {
    if (problem.error.kind() == Error::Kind::damaged) add(problem);
  }
  for (const FileProblem& problem : analysis.unexamined.libraries) add(problem);
}

}  // namespace cudalink
