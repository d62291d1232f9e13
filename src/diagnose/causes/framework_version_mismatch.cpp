#include <algorithm>

#include "../../fixes/installer.hpp"
#include "../../fixes/platform.hpp"
#include "../load_failures.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"

namespace cudalink {
namespace {

constexpr const char* rule = "framework-version-mismatch";

// Whether a gap lies between the extension and the framework's version.
bool is_against(const Facts& facts, const Gap& gap, const Framework& framework) {
  const Load& load = *gap.load;
  if (gap.stage.step != load.own_step || gap.kind == Gap::Kind::shadowed ||
      gap.kind == Gap::Kind::device_link)
    return false;
  const bool of_stable_abi = !gap.symbols.empty() && gap.symbols.front()->name.starts_with("aoti_torch_");
  if (!of_stable_abi && (!gap.provider || !framework.has_part(facts.rules, load.library(*gap.provider).name)))
    return false;
  // If the framework has the symbol, the extension only fails to link the library that it is in.
  return gap.symbols.empty() || std::ranges::none_of(load.record().libraries, [&](const Library& library) {
           return library.is_loaded() && framework.has_part(facts.rules, library.name) &&
                  library.binary->contents().symbols().satisfies(*gap.symbols.front());
         });
}

class ExtensionJudge {
 public:
  ExtensionJudge(const Facts& facts, const Extension& extension)
      : facts_(facts), extension_(extension), framework_(*extension.framework) {
    for (const Requirement& requirement : extension.requirements) {
      const auto release = release_in(framework_.version);
      if (release && !requirement.has_marker &&
          any_glob_matches(framework_.row->distributions, requirement.name) && !requirement.admits(*release))
        unmet_ = &requirement;
    }
    other_cuda_ =
        extension.cuda && framework_.cuda && extension.cuda->major_part() != framework_.cuda->major_part();
  }

  std::optional<Finding> judge() {
    add_gaps();
    add_misses();
    const bool fails = has_loader_error(finding_);
    if (!fails && !other_cuda_ && unmet_ == nullptr) return std::nullopt;
    const KnownExtension* known = extension_.row;
    const bool refuses = other_cuda_ && known != nullptr && known->released_with_framework;
    if (refuses) finding_.severity = Severity::error;
    if (!fails && !refuses) finding_.confidence = Confidence::inferred;
    if (finding_.file.empty()) finding_.file = extension_.folder;
    finding_.message = fmt("{} {}: it was built {}", extension_.label(),
                           fails     ? "will not load"
                           : refuses ? "will refuse to be imported"
                                     : "loads, but may fail",
                           reason());
    if (unmet_ != nullptr) finding_.evidence.push_back({"it requires", unmet_->text()});
    if (other_cuda_) finding_.evidence.push_back({"its CUDA", extension_.cuda_sign});
    finding_.evidence.push_back({"installed", fmt("{}, in {}", framework_.label(), framework_.folder())});
    if (fails && known != nullptr && !known->mismatch_symptom.empty())
      finding_.evidence.push_back(
          {"at run time", fmt("\"{}\", as it hides the loader's error", known->mismatch_symptom)});
    finding_.fixes = fixes_by_matching_extension(facts_, extension_);
    if (unmet_ != nullptr)
      std::ranges::move(fixes_by_required_release(facts_, framework_, *unmet_),
                        std::back_inserter(finding_.fixes));
    return std::move(finding_);
  }

 private:
  void add_gaps() {
    for (const Gap& gap : facts_.gaps) {
      if (gap.load->extension != &extension_ || !is_against(facts_, gap, framework_)) continue;
      const bool is_first = !has_loader_error(finding_);
      stand_in_for(gap, finding_);
      if (gap.kind == Gap::Kind::cxx_abi) old_abi_ = gap.relatives.front().contains("cxx11");
      if (!is_first) continue;
      finding_.file = gap.load->input.shown;
      if (!gap.symbols.empty())
        finding_.evidence.push_back({"needs", platform_of(*gap.load).readable(gap.symbols.front()->name)});
      if (!gap.relatives.empty())
        finding_.evidence.push_back(
            {"there is only", platform_of(*gap.load).readable(gap.relatives.front())});
    }
  }

  void add_misses() {
    // What a CUDA extension lacks in a CPU-only framework is part of that finding.
    if (framework_.build != Framework::Build::cuda && extension_.needs_cuda) return;
    for (const Miss& miss : facts_.misses) {
      const Library& library = miss.library();
      if (miss.load->extension != &extension_ || miss.stage.step != miss.load->own_step || miss.load->spare ||
          library.state != Library::State::not_found)
        continue;
      const LibraryTraits& traits = traits_of(facts_.rules, library.name);
      const bool of_other_cuda = other_cuda_ && traits.nvidia && !traits.driver;
      // A part that the framework has, but has not loaded, is a matter of search paths.
      if (!of_other_cuda && (!framework_.has_part(facts_.rules, library.name) ||
                             contains(framework_.library_names, library.name)))
        continue;
      if (finding_.file.empty()) finding_.file = miss.load->input.shown;
      stand_in_for(miss, finding_);
    }
  }

  std::string reason() const {
    const std::string& name = framework_.row->name;
    if (other_cuda_)
      return fmt("for CUDA {}, and {} for CUDA {}", extension_.cuda->text(), framework_.label(),
                 framework_.cuda->text());
    if (unmet_ != nullptr && unmet_->specifiers.starts_with("=="))
      return fmt("for {} {}, and {} is installed", name, unmet_->specifiers.substr(2), framework_.version);
    if (old_abi_)
      return fmt("with the {} C++ ABI, and {} with the {} one", *old_abi_ ? "old" : "new", framework_.label(),
                 *old_abi_ ? "new" : "old");
    return fmt("for another version of {} than {}", name,
               framework_.version.empty() ? "this one" : framework_.version);
  }

  const Facts& facts_;
  const Extension& extension_;
  const Framework& framework_;
  const Requirement* unmet_ = nullptr;
  bool other_cuda_ = false;
  std::optional<bool> old_abi_;
  Finding finding_{.rule = rule, .severity = Severity::warning};
};

Finding for_other_python(const PythonHost& host, const std::string& module, const std::string& package) {
  const Distribution* owner = host.packages.find({normalised_name(base_name(package))});
  const std::string python = host.environment.library_folder_name().substr(6);
  return {.rule = rule,
          .file = module,
          .message = fmt("{} cannot be imported: it was built for Python {}, and this is {}",
                         base_name(package), *other_python_of(module, host.environment), python),
          .evidence = {{"its module", module}},
          .fixes = {{fmt("install it for Python {}. If PYTHONPATH leads to it, take that entry out", python),
                     owner == nullptr
                         ? ""
                         : Installer(host, owner->installer).install({owner->name}, Installer::Mode::again)}},
          .cause = package};
}

Finding without_variant(const Facts& facts, const Framework& framework) {
  Strings releases;
  for (const std::string& path : framework.unfit_modules)
    add_once(releases, cuda_in(bare_name(path)).value_or(Version()).text());
  Finding finding{.rule = rule,
                  .file = framework.folder(),
                  .message = fmt("{} has no library for CUDA {}, which {} was built for", framework.label(),
                                 framework.after->cuda->text(), framework.after->label()),
                  .evidence = {{"it has", "CUDA " + join(releases, ", ")}},
                  .fixes = fixes_by_cuda_build(facts, framework)};
  const std::string& variable = framework.row->variant_variable;
  if (const std::string forced = facts.context.environment.value(variable); !forced.empty()) {
    finding.message = fmt("{} has no library for {}={}", framework.label(), variable, forced);
    finding.fixes = {{"let it choose", "unset " + shell_quote(variable)}};
  }
  finding.evidence.push_back({"do not", "copy or rename one of its libraries to another's name"});
  return finding;
}

void check_framework(const Facts& facts, const Framework& framework, Findings& findings) {
  if (!framework.unfit_modules.empty()) {
    const std::string& module = framework.unfit_modules.front();
    findings.push_back(other_python_of(module, framework.host->environment)
                           ? for_other_python(*framework.host, module, framework.folder())
                           : without_variant(facts, framework));
  }
  Strings labels;
  Strings pinned;
  for (const Distribution* companion : framework.unfit_companions) {
    labels.push_back(companion->label());
    pinned.push_back(companion->name + "==" + release_in(framework.version)->text());
  }
  if (labels.empty()) return;
  findings.push_back(
      {.rule = rule,
       .file = framework.unfit_companions.front()->info,
       .message = fmt("{} cannot be used with {}", join(labels, " and "), framework.distribution->label()),
       .fixes = {{"install them in one version",
                  Installer(*framework.host, framework.installer()).install(pinned)}}});
}

}  // namespace

void check_framework_version_mismatch(const Facts& facts, Findings& findings) {
  std::vector<const Extension*> judged;
  for (const Load& load : facts.loads) {
    const Extension* extension = load.extension;
    if (extension == nullptr || extension->framework == nullptr || std::ranges::contains(judged, extension))
      continue;
    judged.push_back(extension);
    if (auto finding = ExtensionJudge(facts, *extension).judge()) findings.push_back(std::move(*finding));
  }
  if (!facts.python) return;
  for (const Framework* framework : facts.python->frameworks) check_framework(facts, *framework, findings);
  for (const auto& [package, module] : facts.python->for_other_python)
    findings.push_back(for_other_python(*facts.python->host, module, package));
}

}  // namespace cudalink
