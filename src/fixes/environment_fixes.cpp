#include "environment_fixes.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "installer.hpp"

namespace cudalink {
namespace {

// The first load in an environment that holds the file.
const Load* load_holding(const Facts& facts, const std::string& file) {
  const auto found = std::ranges::find_if(facts.loads, [&](const Load& load) {
    return (load.framework != nullptr || load.extension != nullptr) &&
           std::ranges::any_of(load.loaded(), [&](std::size_t index) { return load.shown(index) == file; });
  });
  return found == facts.loads.end() ? nullptr : &*found;
}

bool is_in_extension(const Facts& facts, const std::string& file) {
  return std::ranges::any_of(
      facts.loads, [&](const Load& load) { return load.extension != nullptr && load.input.shown == file; });
}

// The wheels that should hold the missing libraries: those that list them, or else those that were never
// installed.
std::vector<Fix> fixes_by_wheels(const Facts& facts, const Framework& framework, const Strings& names) {
  const Packages& packages = framework.host->packages;
  const Installer installer(*framework.host, framework.installer());
  std::vector<const Distribution*> damaged;
  for (const auto& [file, owner] :
       facts.python ? facts.python->lost_files : decltype(PythonFacts::lost_files)()) {
    if (contains(names, base_name(file))) damaged.push_back(owner);
  }
  if (!damaged.empty() && !installer.is_conda())
    return fixes_by_same_build(installer, "put back the files that have gone from its package", "", damaged,
                               Installer::Mode::alone_again);
  if (std::ranges::none_of(names,
                           [&](const std::string& name) { return traits_of(facts.rules, name).nvidia; }))
    return {};
  if (const CondaPackage* conda = framework.conda) {
    return {{"if a package that it depends on was removed, have conda put it back",
             installer.conda("install", {fmt("{}={}={}", conda->name, conda->version, conda->build)})}};
  }
  if (framework.distribution == nullptr) return {};
  const auto is_absent = [&](const Requirement& requirement) {
    return (requirement.name.starts_with("nvidia-") || requirement.name == "cuda-toolkit") &&
           packages.find({requirement.name}) == nullptr;
  };
  if (std::ranges::any_of(framework.requirements, is_absent)) {
    return {{"install the NVIDIA wheels that it requires",
             installer.install({framework.distribution->name + "==" + framework.distribution->version})}};
  }
  if (framework.row->libraries.empty()) return fixes_by_cuda_build(facts, framework);
  return fixes_by_cuda_build(facts, framework, Installer::Mode::missing);
}

void add_likewise(const std::string& name, Finding& finding) {
  const auto list = std::ranges::find(finding.evidence, "likewise", &Evidence::label);
  if (list == finding.evidence.end()) return finding.evidence.push_back({"likewise", name});
  list->text += ", " + name;
}

class Fitter {
 public:
  explicit Fitter(const Facts& facts) : facts_(facts) {}

  // Returns false if an earlier finding now speaks for this one.
  bool fit(Finding& finding) {
    const bool lacks_library = finding.rule == "library-not-found";
    const bool lacks_kernels = finding.rule == "no-kernel-image" || finding.rule == "ptx-too-new";
    if (lacks_library) return fit_missing_library(finding);
    if (!lacks_kernels && finding.rule != "driver-too-old") return true;
    const Load* load = load_holding(facts_, finding.file);
    if (load == nullptr) return true;
    const bool is_extensions =
        load->extension != nullptr && framework_of_part(facts_.rules, finding.file) == nullptr;
    if (is_extensions && lacks_kernels && is_for_other_gpus(*load, finding.file)) {
      finding.severity = Severity::note;
      finding.message += ", but its package has other kernels for that";
      return true;
    }
    const KnownExtension* known = is_extensions ? load->extension->row : nullptr;
    if (load->framework == nullptr ||
        (is_extensions && (known == nullptr || !known->released_with_framework)))
      return true;
    if (lacks_kernels) {
      const std::string gpus = finding.message.substr(finding.message.rfind(" on ") + 1);
      Finding* first = first_of(finding, load->framework, gpus, !is_extensions);
      if (first == nullptr || first->severity < finding.severity) return true;
      if (first != &finding) return add_likewise(base_name(finding.file), *first), false;
    }
    // A framework from an index is not the user's to rebuild, and an old driver is best updated.
    const Distribution* distribution = load->framework->distribution;
    const bool is_own_build =
        load->framework->conda == nullptr && distribution != nullptr && distribution->is_direct;
    if (finding.rule == "no-kernel-image" && !is_own_build) finding.fixes.clear();
    finding.fixes.resize(std::min<std::size_t>(finding.fixes.size(), 1));
    std::ranges::move(fixes_by_cuda_build(facts_, *load->framework), std::back_inserter(finding.fixes));
    add_extensions_to_rebuild(*load->framework, finding);
    return true;
  }

 private:
  // The finding that speaks for all of this rule and subject on the framework. Null if there is none, and
  // this one may not lead.
  Finding* first_of(Finding& finding, const Framework* framework, const std::string& subject, bool may_lead) {
    const auto key = std::pair(framework, finding.rule + subject);
    if (may_lead) firsts_.try_emplace(key, &finding);
    return firsts_.contains(key) ? firsts_[key] : nullptr;
  }

  bool fit_missing_library(Finding& finding) {
    std::vector<const Miss*> misses;
    for (const Miss& miss : facts_.misses) {
      if (miss.load->shown(miss.requester()) == finding.file && finding.message.contains(miss.library().name))
        misses.push_back(&miss);
    }
    if (misses.empty()) return true;
    const Miss& miss = *misses.front();
    const auto is_needed = [&](const Miss& other) {
      return other.library().name == miss.library().name && !other.load->spare;
    };
    if (std::ranges::none_of(facts_.misses, is_needed)) {
      finding.severity = Severity::note;
      finding.message += ", which matters only if its package is asked to use it";
      return true;
    }
    const Framework* framework = miss.load->framework;
    if (framework == nullptr || (miss.load->extension != nullptr && miss.stage.step == miss.load->own_step))
      return true;
    if (traits_of(facts_.rules, miss.library().name).nvidia &&
        first_of(finding, framework, "", true) != &finding)
      return false;
    if (const std::string& file = miss.load->input.shown;
        facts_.python && finding.message.starts_with(file)) {
      finding.message.replace(
          0, file.size(), framework->label() + (file == framework->module ? "" : "'s " + base_name(file)));
    }
    Strings names;
    for (const Miss& other : facts_.misses) {
      const LibraryTraits& traits = traits_of(facts_.rules, other.library().name);
      if (&other == &miss ||
          (other.load->framework == framework && other.load->extension == nullptr && traits.nvidia &&
           !traits.driver && traits_of(facts_.rules, miss.library().name).nvidia))
        add_once(names, base_name(other.library().name));
    }
    const std::vector<Fix> by_wheels = fixes_by_wheels(facts_, *framework, names);
    finding.fixes.insert(finding.fixes.begin(), by_wheels.begin(), by_wheels.end());
    std::erase_if(names, [&](const std::string& name) { return finding.message.contains(name); });
    if (!names.empty()) finding.evidence.push_back({"also missing", join(names, ", ")});
    return true;
  }

  // A module made for "a" or "f" targets alone, in a package that has kernels for each GPU elsewhere.
  bool is_for_other_gpus(const Load& load, const std::string& path) const {
    const auto file = std::ranges::find(facts_.kernels.files, path, &KernelFile::shown);
    if (file == facts_.kernels.files.end() || std::ranges::none_of(file->code.fatbins(), is_arch_specific))
      return false;
    for (std::size_t gpu = 0; gpu < file->coverage.size(); ++gpu) {
      const auto serves = [&](const Load& other) {
        const KernelFile* sibling =
            other.extension == load.extension ? facts_.kernels.find(other.input.binary) : nullptr;
        return sibling != nullptr && sibling->coverage[gpu].usable > 0;
      };
      if (std::ranges::none_of(facts_.loads, serves)) return false;
    }
    return true;
  }

  void add_extensions_to_rebuild(const Framework& framework, Finding& finding) const {
    Strings names;
    for (const Load& load : facts_.loads) {
      const Extension* extension = load.extension;
      if (extension != nullptr && extension->framework == &framework &&
          (extension->row == nullptr || !extension->row->released_with_framework))
        add_once(names, extension->name);
    }
    if (!names.empty()) finding.evidence.push_back({"then rebuild", join(names, ", ")});
  }

  const Facts& facts_;
  std::map<std::pair<const Framework*, std::string>, Finding*> firsts_;
};

}  // namespace

void fit_to_environment(const Facts& facts, Findings& findings) {
  if (std::ranges::all_of(facts.loads, [](const Load& load) {
        return load.framework == nullptr && load.extension == nullptr;
      }))
    return;
  Fitter fitter(facts);
  // The framework's findings go first, since they may speak for those on its extensions.
  for (const bool of_extensions : {false, true}) {
    for (Finding& finding : findings) {
      if (is_in_extension(facts, finding.file) == of_extensions && !fitter.fit(finding))
        finding.message.clear();
    }
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.message.empty(); });
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
}

}  // namespace cudalink
