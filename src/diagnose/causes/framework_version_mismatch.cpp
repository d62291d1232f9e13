// A package was built for another framework, CUDA or Python than the installed one.

#include <algorithm>

#include "../loader_cases.hpp"
#include "cudalink/base/package_name.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/diagnose/checks.hpp"
#include "cudalink/tables/pytorch.hpp"

namespace cudalink {
namespace {

constexpr RuleId rule = RuleId::framework_version_mismatch;

class ExtensionJudge {
 public:
  ExtensionJudge(const Analysis& analysis, const Extension& extension)
      : analysis_(analysis), extension_(extension), framework_(*extension.framework), problem_{&extension} {}

  void judge(Cases& cases) {
    problem_.unmet = unmet_requirement();
    problem_.has_other_cuda =
        extension_.cuda && framework_.cuda && extension_.cuda->major_part() != framework_.cuda->major_part();
    problem_.refuses_import =
        problem_.has_other_cuda && extension_.row != nullptr && extension_.row->released_with_framework;
    add_unresolved_symbols();
    add_missing_libraries();

    if (found_.empty() && (problem_.has_other_cuda || problem_.unmet != nullptr)) {
      Case& found = case_for(extension_.folder);
      found.severity = problem_.refuses_import ? Severity::error : Severity::warning;
      found.confidence = problem_.refuses_import ? Confidence::proven : Confidence::inferred;
    }
    for (auto& [found, error] : found_) {
      problem_.error = error;
      found.problem = problem_;
      cases.push_back(std::move(found));
    }
  }

 private:
  const Requirement* unmet_requirement() const {
    // A build from source calls itself 2.9.0a0, and serves as 2.9.0.
    const auto release = release_in(framework_.version);
    const Requirement* unmet = nullptr;
    for (const Requirement& requirement : extension_.requirements) {
      if (release && any_glob_matches(framework_.row->distributions, requirement.name) &&
          !requirement.admits(framework_.version) && !requirement.admits(release->text()))
        unmet = &requirement;
    }
    return unmet;
  }

  // Each file of the extension that fails has a case of its own.
  std::pair<Case, LoaderError>& failure_of(const std::string& file) {
    for (auto& failure : found_) {
      if (failure.first.subject.file == file) return failure;
    }
    return found_.emplace_back(Case{.rule = rule,
                                    .subject = {.file = file, .package = extension_.name},
                                    .cause = {.name = extension_.name}},
                               LoaderError());
  }

  Case& case_for(const std::string& file) { return failure_of(file).first; }

  // Whether the framework's version is why the symbols are missing.
  bool is_frameworks_fault(const UnresolvedSymbols& unresolved) const {
    const Load& load = *unresolved.load;
    if (load.extension != &extension_ || unresolved.stage.step != load.own_step) return false;
    if (unresolved.kind == UnresolvedSymbols::Kind::shadowed ||
        unresolved.kind == UnresolvedSymbols::Kind::device_link || unresolved.is_defined_by_framework)
      return false;
    if (!unresolved.symbols.empty() && pytorch::is_of_stable_abi(unresolved.symbols.front()->name))
      return true;
    return unresolved.provider &&
           framework_.has_part(analysis_.rules, load.library(*unresolved.provider).name);
  }

  bool is_frameworks_fault(const MissingLibrary& missing) const {
    const Load& load = *missing.load;
    const Library& library = missing.library();
    if (load.extension != &extension_ || missing.stage.step != load.own_step) return false;
    if (load.role.kind == Role::Kind::optional || library.state != Library::State::not_found) return false;
    const LibraryTraits& traits = traits_of(analysis_.rules, library.name);
    if (problem_.has_other_cuda && traits.nvidia && !traits.driver) return true;
    // A part that the framework has, but has not loaded, is a matter of search paths.
    return framework_.has_part(analysis_.rules, library.name) &&
           !contains(framework_.library_names, library.name);
  }

  void add_unresolved_symbols() {
    for (const UnresolvedSymbols& unresolved : analysis_.resolution.unresolved_symbols) {
      if (!is_frameworks_fault(unresolved)) continue;
      auto& [found, error] = failure_of(unresolved.load->input.shown);
      stand_in_for(unresolved, found, error);
      if (unresolved.kind == UnresolvedSymbols::Kind::cxx_abi)
        problem_.has_old_abi = unresolved.provider_has_cxx11_abi();
    }
  }

  void add_missing_libraries() {
    // What a CUDA extension lacks in a CPU-only framework is part of that finding.
    if (framework_.build != Framework::Build::cuda && extension_.needs_cuda) return;
    for (const MissingLibrary& missing : analysis_.resolution.missing_libraries) {
      if (!is_frameworks_fault(missing)) continue;
      auto& [found, error] = failure_of(missing.load->input.shown);
      stand_in_for(missing, found, error);
    }
  }

  const Analysis& analysis_;
  const Extension& extension_;
  const Framework& framework_;
  ExtensionMismatch problem_;
  std::vector<std::pair<Case, LoaderError>> found_;
};

Case for_other_python(const Installation& installation, const std::string& module,
                      const std::string& folder) {
  const Distribution* owner = installation.installed->find({normalised_name(base_name(folder))});
  return {.rule = rule,
          .subject = {.file = module, .package = owner != nullptr ? owner->name : ""},
          .cause = {"another Python", folder},
          .problem = ModuleForOtherPython{&installation, module, folder}};
}

Case without_fitting_module(const Analysis& analysis, const Framework& framework) {
  const std::string& module = framework.unfit_modules.front();
  if (other_python_of(module, framework.installation->environment))
    return for_other_python(*framework.installation, module, framework.folder());
  return {.rule = rule,
          .subject = {.file = framework.folder(), .package = framework.package_name()},
          .cause = {"another CUDA", framework.folder()},
          .problem = NoVariantForCuda{&framework, analysis.variables.value(framework.row->variant_variable)}};
}

void check_framework(const Analysis& analysis, const Framework& framework, Cases& cases) {
  if (!framework.unfit_modules.empty()) cases.push_back(without_fitting_module(analysis, framework));
  for (const Distribution* companion : framework.unfit_companions) {
    cases.push_back({.rule = rule,
                     .subject = {.file = companion->info, .package = companion->name},
                     .cause = {"companions", framework.folder()},
                     .problem = CompanionsMismatch{&framework}});
  }
}

}  // namespace

void check_framework_version_mismatch(const Analysis& analysis, Cases& cases) {
  std::vector<const Extension*> judged;
  for (const Load& load : analysis.loads) {
    const Extension* extension = load.extension;
    if (extension == nullptr || extension->framework == nullptr || std::ranges::contains(judged, extension))
      continue;
    judged.push_back(extension);
    ExtensionJudge(analysis, *extension).judge(cases);
  }
  if (!analysis.python) return;
  for (const Framework* framework : analysis.python->frameworks) check_framework(analysis, *framework, cases);
  for (const auto& [folder, module] : analysis.python->for_other_python)
    cases.push_back(for_other_python(*analysis.python->installation, module, folder));
}

}  // namespace cudalink
