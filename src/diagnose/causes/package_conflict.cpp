#include <algorithm>

#include "../../fixes/installer.hpp"
#include "../load_failures.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

using Origin = ModuleFolder::Origin;

void add_load_failures(const Facts& facts, const Conflict& conflict, Finding& finding) {
  const auto is_affected = [&](const Load& load, std::size_t index) {
    const std::string& path = load.library(index).path();
    return contains(conflict.files, path) || (conflict.framework != nullptr && load.extension == nullptr &&
                                              is_inside(path, conflict.framework->folder()));
  };
  for (const Gap& gap : facts.gaps) {
    if (gap.kind != Gap::Kind::left_to_host &&
        (is_affected(*gap.load, gap.user) || (gap.provider && is_affected(*gap.load, *gap.provider))))
      stand_in_for(gap, finding);
  }
  for (const Miss& miss : facts.misses) {
    if (!is_affected(*miss.load, miss.requester()) || traits_of(facts.rules, miss.library().name).driver)
      continue;
    // The plug-in of a copy that was overwritten is never opened, so what it lacks is no error of anyone's.
    const Framework* framework = conflict.framework;
    if (framework != nullptr && conflict.winner != nullptr && conflict.winner != conflict.wanted &&
        framework->imports.succeeded()) {
      finding.replaces.push_back({"library-not-found", miss.load->shown(miss.requester())});
    } else {
      stand_in_for(miss, finding);
    }
  }
}

std::vector<Fix> fixes_for(const Facts& facts, const Conflict& conflict) {
  const PythonHost& host = *facts.python->host;
  Strings names;
  std::string recorded;
  for (const Distribution* distribution : conflict.distributions) {
    add_once(names, distribution->name);
    if (distribution->installer != "conda") recorded = distribution->installer;
  }
  const Installer installer(host, recorded);
  // Each run removes only one version of a name.
  std::string clear = installer.uninstall(names) + " && ";
  if (names.size() < conflict.distributions.size()) clear += clear;
  const Distribution& kept = *(conflict.wanted != nullptr ? conflict.wanted : conflict.distributions.back());
  if (conflict.conda != nullptr) {
    const Fix keep_condas{
        "keep conda's",
        clear + installer.conda("install",
                                {"--force-reinstall", conflict.conda->name + "=" + conflict.conda->version})};
    std::vector<Fix> fixes = fixes_by_same_build(
        installer, "keep the wheel", installer.conda("remove", {"--force", conflict.conda->name}) + " && ",
        {&kept}, Installer::Mode::again);
    fixes.insert(conflict.conda->build.contains("cpu") ? fixes.end() : fixes.begin(), keep_condas);
    return fixes;
  }
  return fixes_by_same_build(
      installer,
      fmt("since removing one deletes the files that they share, remove them all and install {} again",
          kept.label()),
      clear, {&kept}, Installer::Mode::missing);
}

Finding overwritten(const Facts& facts, const Conflict& conflict) {
  Strings labels;
  for (const Distribution* distribution : conflict.distributions) {
    if (conflict.conda == nullptr || distribution->installer != "conda")
      labels.push_back(conflict.conda == nullptr
                           ? distribution->label()
                           : fmt("{} from {}", distribution->label(), distribution->installer));
  }
  if (conflict.conda != nullptr)
    labels.push_back(fmt("{} {} from conda", conflict.conda->name, conflict.conda->version));
  // Until one of them is upgraded or removed, it works if the right files are on top.
  const bool right_one_won =
      conflict.winner != nullptr && conflict.winner == conflict.wanted &&
      std::ranges::count(conflict.distributions, conflict.winner->name, &Distribution::name) == 1;
  const bool may_work = conflict.distributions.size() == 1 || right_one_won;
  Finding finding{
      .rule = "package-conflict",
      .severity = may_work ? Severity::warning : Severity::error,
      .file = conflict.files.empty() ? conflict.distributions.front()->info : conflict.files.front(),
      .message = fmt("{} were installed over each other", join(labels, " and ")),
      .fixes = fixes_for(facts, conflict)};
  if (!conflict.files.empty()) finding.evidence.push_back({"both own", join_first(conflict.files, 2)});
  if (conflict.winner != nullptr)
    finding.evidence.push_back({"on disk", "the copy from " + conflict.winner->label()});
  if (conflict.conda != nullptr) finding.evidence.push_back({"conda's record", conflict.conda->record});
  if (conflict.wanted != nullptr && conflict.framework == nullptr)
    finding.evidence.push_back({"required", conflict.wanted->label()});
  add_load_failures(facts, conflict, finding);
  const Framework* framework = conflict.framework;
  if (framework == nullptr) return finding;
  const bool lost_cuda =
      conflict.conda != nullptr
          ? framework->build == Framework::Build::cpu && conflict.conda->build.contains("cu")
          : !right_one_won && std::ranges::any_of(conflict.distributions, [&](const Distribution* other) {
              return other->name != conflict.wanted->name;
            });
  if (!lost_cuda) return finding;
  finding.severity = Severity::error;
  finding.replaces.push_back({"cpu-only-build", framework->folder()});
  if (!framework->row->symptom.empty())
    finding.evidence.push_back({"at run time", fmt("\"{}\"", framework->row->symptom)});
  return finding;
}

// A copy from outside hides the environment's own.
std::optional<Finding> hidden(const Framework& framework) {
  const Origin origin = framework.copies.front().origin;
  const auto own = std::ranges::find(framework.copies, Origin::site, &PackageCopy::origin);
  // A system Python is meant to give way to the user's packages.
  const bool is_system = framework.host->environment.kind == PythonEnvironment::Kind::system;
  if (own == framework.copies.end() ||
      (origin != Origin::variable && (origin != Origin::user_site || is_system)))
    return std::nullopt;
  const bool is_users = origin == Origin::user_site;
  Finding finding{
      .rule = "package-conflict",
      .severity = Severity::warning,
      .file = framework.folder(),
      .message = fmt("`import {}` takes the copy {}, not the environment's own", framework.row->package,
                     is_users ? "in the user's site-packages" : "on PYTHONPATH"),
      .evidence = {{"wins", fmt("{}, in {}", framework.label(), framework.folder())},
                   {"hidden", own->folder}},
      .fixes = {is_users ? Fix{"keep the user's packages out", "export PYTHONNOUSERSITE=1"}
                         : Fix{fmt("take {} out of PYTHONPATH, or", folder_of(framework.folder())),
                               "unset PYTHONPATH"}}};
  if (framework.build == Framework::Build::cpu && framework.hides_cuda_build) {
    finding.severity = Severity::error;
    finding.message += ", and that copy is a CPU-only build";
    finding.replaces.push_back({"cpu-only-build", framework.folder()});
  }
  return finding;
}

}  // namespace

void check_package_conflict(const Facts& facts, Findings& findings) {
  if (!facts.python) return;
  for (const Conflict& conflict : facts.python->conflicts) findings.push_back(overwritten(facts, conflict));
  for (const Framework* framework : facts.python->frameworks) {
    if (auto finding = hidden(*framework)) findings.push_back(std::move(*finding));
  }
}

}  // namespace cudalink
