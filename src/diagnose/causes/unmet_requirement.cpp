// A GPU package requires another that is absent or of the wrong version.
#include <algorithm>

#include "../loader_cases.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {
namespace {

using RequirementKind = UnmetRequirement::Kind;

Severity severity_of(const UnmetRequirement& unmet) {
  if (unmet.stops_import || !unmet.lacking_library.empty()) return Severity::error;
  if (unmet.kind == RequirementKind::compatible) return Severity::note;
  // Compiled code is bound to the major version that it was built against.
  return unmet.kind == RequirementKind::other_major && unmet.user->is_compiled ? Severity::error
                                                                               : Severity::warning;
}

// library-not-found and library-too-old name the library, and so say more.
bool is_told_by_library(const Analysis& analysis, const UnmetRequirement& unmet) {
  const std::string& name = unmet.requirement.name;
  const auto is_its_library = [&](const MissingLibrary& missing) {
    const std::string& library = missing.library().name;
    const Layout* layout = framework_of_part(analysis.rules, library);
    const auto is_its_framework = [&](const PythonFramework& row) {
      return layout != nullptr && row.name == layout->framework && any_glob_matches(row.distributions, name);
    };
    const bool is_nvidias =
        traits_of(analysis.rules, library).nvidia && is_library_of(analysis.rules, name, library);
    return missing.excuse == Excuse::none &&
           (is_nvidias || std::ranges::any_of(analysis.rules.all<PythonFramework>(), is_its_framework));
  };
  const auto is_in_conflict = [&](const Conflict& conflict) {
    return std::ranges::contains(conflict.distributions, unmet.installed);
  };
  const auto is_too_old = [&](const OldLibrary& old) {
    return old.wheel != nullptr && old.wheel == unmet.installed;
  };
  return std::ranges::any_of(analysis.resolution.missing_libraries, is_its_library) ||
         std::ranges::any_of(analysis.resolution.old_libraries, is_too_old) ||
         std::ranges::any_of(analysis.python->conflicts, is_in_conflict);
}

// Where a framework stops at its first missing wheel, the finding for that one installs all the others too.
bool waits_for_framework(const UnmetRequirement& unmet) {
  const Framework* framework = unmet.user->framework;
  return unmet.kind == RequirementKind::absent && framework != nullptr &&
         framework->import_record != nullptr && !framework->import_succeeds;
}

void add_load_failures(const Analysis& analysis, const UnmetRequirement& unmet, Case& found,
                       LoaderError& error) {
  const std::string& name = unmet.requirement.name;
  for (const MissingLibrary& missing : analysis.resolution.missing_libraries) {
    if (missing.excuse == Excuse::none && is_library_of(analysis.rules, name, missing.library().name)) {
      stand_in_for(missing, found, error);
      add_once(found.subject.scanned, missing.load->input.shown);
    }
  }
  for (const UnresolvedSymbols& unresolved : analysis.resolution.unresolved_symbols) {
    const auto owner = unresolved.provider
                           ? analysis.owners.find(unresolved.load->shown(*unresolved.provider))
                           : analysis.owners.end();
    if (unresolved.at_load && owner != analysis.owners.end() && owner->second == name) {
      stand_in_for(unresolved, found, error);
      add_once(found.subject.scanned, unresolved.load->input.shown);
    }
  }
}

}  // namespace

void check_unmet_requirement(const Analysis& analysis, Cases& cases) {
  if (!analysis.python) return;
  for (const UnmetRequirement& unmet : analysis.python->unmet_requirements) {
    if (is_told_by_library(analysis, unmet) || waits_for_framework(unmet)) continue;
    RequirementNotMet problem{&unmet};
    const Distribution* user = unmet.user->distribution;
    Case found{.rule = RuleId::unmet_requirement,
               .severity = severity_of(unmet),
               .confidence = unmet.is_of_extra || !unmet.lacking_library.empty() ? Confidence::inferred
                                                                                 : Confidence::proven,
               .subject = {.file = unmet.module.empty() ? user->info : unmet.module,
                           .package = unmet.user->name,
                           .library = unmet.lacking_library},
               .cause = {unmet.requirement.name}};
    add_load_failures(analysis, unmet, found, problem.error);
    found.problem = problem;
    cases.push_back(std::move(found));
  }
}

}  // namespace cudalink
