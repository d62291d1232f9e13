#include <algorithm>

#include "../../fixes/platform.hpp"
#include "../gap_finding.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

Finding lacks_symbols(const Facts& facts, const Gap& gap) {
  const Shadow& shadow = *gap.shadow;
  Finding finding = gap_finding(
      facts, gap, "library-shadowed",
      fmt("the wrong {} wins, and it lacks {}", base_name(shadow.better.path), what_is_missing(gap)));
  finding.evidence.push_back({"wins", describe_find(shadow.winner)});
  finding.evidence.push_back({"has it", describe_find(shadow.better)});
  finding.fixes = platform_of(*gap.load).fixes_by_preferring(facts, *gap.load, *gap.provider, shadow);
  finding.cause = shadow.winner.path;
  return finding;
}

Finding mixed_release(const Facts& facts, const MixedRelease& mixed) {
  const Load& load = *mixed.load;
  const Candidate& part = load.library(mixed.part).file;
  const std::string& opener = load.shown(mixed.opener);
  const bool is_known = mixed.part_version && mixed.opener_version;
  Finding finding{
      .rule = "library-shadowed",
      .severity = is_known ? Severity::error : Severity::warning,
      .confidence = is_known ? Confidence::proven : Confidence::inferred,
      .file = opener,
      .message = is_known
                     ? fmt("{} is release {}, but gets {} of release {}", base_name(opener),
                           mixed.opener_version->text(), base_name(part.path), mixed.part_version->text())
                     : fmt("{} gets {} from another install, and its parts must be of one release",
                           base_name(opener), base_name(part.path)),
      .evidence = {{"opener", describe_find(load.library(mixed.opener).file)}, {"wins", describe_find(part)}},
      .cause = folder_of(part.path)};
  if (mixed.opener == load.root()) finding.evidence.erase(finding.evidence.begin());
  if (mixed.shadow) {
    finding.evidence.push_back({"belongs to it", describe_find(mixed.shadow->better)});
    if (auto removal = fix_by_removing(facts, *mixed.shadow); removal && mixed.shadow->removal_cures)
      finding.fixes.push_back(*removal);
    if (part.place.rule != found_by::rpath)
      finding.fixes.push_back(fix_by_library_path(facts, folder_of(mixed.shadow->better.path)));
  }
  finding.fixes.push_back({"keep one release installed, with all its parts"});
  return finding;
}

Finding cpu_build_wins(const Facts& facts, const Backend& backend) {
  const Shadow& shadow = *backend.hidden_cuda_build;
  const Load& load = *backend.load;
  Finding finding{
      .rule = "library-shadowed",
      .severity = facts.request.require_cuda || facts.request.needs_gpu ? Severity::error : Severity::warning,
      .file = load.input.shown,
      .message = fmt("{} will never see a GPU: a CPU-only {} wins over the CUDA build", load.input.shown,
                     backend.framework()),
      .evidence = {{"wins", describe_find(shadow.winner)}, {"has CUDA", describe_find(shadow.better)}},
      .cause = shadow.winner.path,
      .replaces = {{"cpu-only-build", load.shown(backend.core)}, {"no-device-code", load.input.shown}}};
  if (auto removal = platform_of(load).fix_by_removing(facts, shadow)) finding.fixes.push_back(*removal);
  finding.fixes.push_back(
      {fmt("remove the CPU-only {} from {}", backend.framework(), folder_of(shadow.winner.path))});
  return finding;
}

// One entry that brings several wrong copies is one cause. Its other fixes cure one library each, so they are
// joined.
bool merge_into(Finding& first, const Finding& next) {
  if (first.cause == next.cause) return true;
  if (first.fixes.size() != 2 || next.fixes.size() != 2 || first.fixes[0].command != next.fixes[0].command ||
      first.severity != next.severity)
    return false;
  if (first.fixes[1].command.contains(next.fixes[1].command)) return true;
  first.fixes[1].command += " && " + next.fixes[1].command;
  first.evidence.push_back({"likewise", next.message});
  std::ranges::copy(next.replaces, std::back_inserter(first.replaces));
  return true;
}

}  // namespace

void check_library_shadowed(const Facts& facts, Findings& findings) {
  for (const Backend& backend : facts.backends) {
    if (backend.hidden_cuda_build) findings.push_back(cpu_build_wins(facts, backend));
  }
  Findings lacking;
  Strings explained_folders;
  for (const Gap& gap : facts.gaps) {
    if (gap.kind != Gap::Kind::shadowed) continue;
    lacking.push_back(lacks_symbols(facts, gap));
    explained_folders.push_back(folder_of(gap.shadow->winner.path));
  }
  std::ranges::stable_sort(lacking, std::greater(), &Finding::severity);
  const auto first = static_cast<std::ptrdiff_t>(findings.size());
  for (Finding& finding : lacking) {
    const auto takes_it = [&](Finding& earlier) { return merge_into(earlier, finding); };
    if (std::none_of(findings.begin() + first, findings.end(), takes_it))
      findings.push_back(std::move(finding));
  }
  for (const MixedRelease& mixed : facts.mixed_releases) {
    Finding finding = mixed_release(facts, mixed);
    if (!contains(explained_folders, finding.cause)) findings.push_back(std::move(finding));
  }
}

}  // namespace cudalink
