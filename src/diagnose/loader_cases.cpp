#include "loader_cases.hpp"

#include "severities.hpp"

namespace cudalink {

Subject subject_of(const Load& load, std::size_t library) {
  return {.file = load.shown(library), .binary = load.library(library).binary, .scanned = {load.input.shown}};
}

Subject subject_of(const MissingLibrary& missing) {
  Subject subject = subject_of(*missing.load, missing.requester());
  subject.library = missing.library().name;
  return subject;
}

Subject subject_of(const UnresolvedSymbols& unresolved) {
  Subject subject = subject_of(*unresolved.load, unresolved.user);
  if (unresolved.provider) subject.library = unresolved.load->library(*unresolved.provider).name;
  subject.symbols = unresolved.versions;
  for (const Import* symbol : unresolved.symbols) subject.symbols.emplace_back(symbol->name);
  return subject;
}

Case case_of(const Analysis& analysis, const UnresolvedSymbols& unresolved, RuleId rule, Problem problem) {
  Subject subject = subject_of(unresolved);
  CauseKey cause{.name = unresolved.is_bound_to_provider ? subject.library : "",
                 .path = subject.file,
                 .binary = subject.binary};
  return {.rule = rule,
          .severity = unresolved.at_load ? severity_in(analysis, unresolved.stage) : Severity::warning,
          .confidence = unresolved.certain ? Confidence::proven : Confidence::inferred,
          .subject = std::move(subject),
          .cause = std::move(cause),
          .problem = std::move(problem)};
}

void stand_in_for(const UnresolvedSymbols& unresolved, Case& found, LoaderError& first) {
  if (!first) first.symbols = &unresolved;
  found.severity = Severity::error;
  std::ranges::move(subject_of(unresolved).symbols, std::back_inserter(found.subject.symbols));
  for (const RuleId rule : {RuleId::symbol_not_found, RuleId::symbol_version_not_found,
                            RuleId::cxx_abi_mismatch, RuleId::library_shadowed})
    found.supersedes.push_back({rule, unresolved.user_file()});
}

void stand_in_for(const MissingLibrary& missing, Case& found, LoaderError& first) {
  if (!first) first.library = &missing;
  found.severity = Severity::error;
  found.supersedes.push_back({RuleId::library_not_found, missing.requester_file()});
}

}  // namespace cudalink
