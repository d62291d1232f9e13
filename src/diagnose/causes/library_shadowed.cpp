// The wrong copy of a library wins the search.

#include <algorithm>
#include <set>

#include "../loader_cases.hpp"
#include "../severities.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {
namespace {

void add_cpu_builds_that_win(const Analysis& analysis, Cases& cases) {
  for (const Backend& backend : analysis.links->backends) {
    if (!backend.hidden_cuda_build) continue;
    const Load& load = *backend.load;
    cases.push_back({.rule = RuleId::library_shadowed,
                     .severity = severity_without_cuda(analysis),
                     .subject = {.file = load.input.shown,
                                 .binary = load.input.binary,
                                 .library = base_name(backend.hidden_cuda_build->winner.path)},
                     .cause = {.path = backend.hidden_cuda_build->winner.path},
                     .problem = CpuBuildWins{&backend},
                     .supersedes = {{RuleId::cpu_only_build, load.shown(backend.core)},
                                    {RuleId::no_device_code, load.input.shown}}});
  }
}

// One entry of a search path that leads to several wrong copies is one cause.
CauseKey cause_of(const UnresolvedSymbols& unresolved) {
  const Shadow& shadow = *unresolved.shadow;
  const SearchPlace& place = shadow.winner.place;
  if (place.rule == found_by::path_variable)
    return {.name = fmt("{} {}", place.rule, shadow.folder_mark), .detail = folder_of(shadow.better.path)};
  const bool is_removable = !place.list.text().empty() || shadow.configured;
  if (!shadow.removal_cures || !is_removable || place.folder.empty() ||
      unresolved.load->format() == FileType::pe)
    return {.path = shadow.winner.path};
  return {.name = fmt("{} {}", place.rule, shadow.folder_mark), .detail = place.folder + " " + place.owner};
}

Case mixed_release(const MixedRelease& mixed) {
  const Library& part = mixed.load->library(mixed.part);
  const bool is_known = mixed.part_version && mixed.opener_version;
  Subject subject = subject_of(*mixed.load, mixed.opener);
  subject.library = part.name;
  return {.rule = RuleId::library_shadowed,
          .severity = is_known ? Severity::error : Severity::warning,
          .confidence = is_known ? Confidence::proven : Confidence::inferred,
          .subject = std::move(subject),
          .cause = {.name = "parts of " + split(library_stem(part.name), "_").front(),
                    .detail = folder_of(part.path())},
          .problem = ReleasesMixed{&mixed}};
}

}  // namespace

void check_library_shadowed(const Analysis& analysis, Cases& cases) {
  if (analysis.links) add_cpu_builds_that_win(analysis, cases);

  // By wrong copy. Each has one cause, however many files it fails.
  std::map<std::string, CauseKey> causes;
  for (const Case& earlier : cases) {
    if (std::holds_alternative<CpuBuildWins>(earlier.problem))
      causes.emplace(earlier.cause.path, earlier.cause);
  }
  std::set<std::string> explained_folders;
  for (const UnresolvedSymbols& unresolved : analysis.resolution.unresolved_symbols) {
    if (unresolved.kind != UnresolvedSymbols::Kind::shadowed) continue;
    const std::string& winner = unresolved.shadow->winner.path;
    Case found = case_of(analysis, unresolved, RuleId::library_shadowed, SymbolsShadowed{&unresolved});
    found.cause = causes.try_emplace(winner, cause_of(unresolved)).first->second;
    cases.push_back(std::move(found));
    explained_folders.insert(folder_of(winner));
  }

  for (const MixedRelease& mixed : analysis.resolution.mixed_releases) {
    Case found = mixed_release(mixed);
    if (!explained_folders.contains(found.cause.detail)) cases.push_back(std::move(found));
  }
}

}  // namespace cudalink
