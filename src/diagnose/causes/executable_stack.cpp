// From 2.41 on, glibc refuses to dlopen a library that asks for an executable stack.

#include "../loader_cases.hpp"
#include "../severities.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_executable_stack(const Analysis& analysis, Cases& cases) {
  const auto add = [&](const Load& load, std::size_t library, const std::string& file, Severity severity,
                       Confidence confidence) {
    cases.push_back(
        {.rule = RuleId::executable_stack,
         .severity = severity,
         .confidence = confidence,
         .subject = {.file = file, .binary = load.library(library).binary, .scanned = {load.input.shown}},
         .cause = {.name = base_name(file)},
         .problem = ExecutableStackRefused{&load, library}});
  };
  for (const MissingLibrary& missing : analysis.resolution.missing_libraries) {
    const auto& rejection = missing.library().rejection;
    if (rejection && rejection->kind == Rejection::Kind::executable_stack)
      add(*missing.load, missing.index, rejection->file.path, severity_in(analysis, missing.stage),
          Confidence::proven);
  }
  // A program that links the library still starts, so it is an error only where dlopen is the rule.
  for (const auto& [load, library, is_always_opened] : analysis.resolution.executable_stacks)
    add(*load, library, load->shown(library), is_always_opened ? Severity::error : Severity::warning,
        Confidence::inferred);
}

}  // namespace cudalink
