// The words for problems of a Python environment's packages.

#include "cudalink/base/path.hpp"
#include "loader_words.hpp"
#include "problems.hpp"

namespace cudalink {
namespace {

std::string why_without_cuda(const CpuOnlyFramework& problem) {
  using enum CpuOnlyFramework::Origin;
  const Framework& framework = *problem.framework;
  switch (problem.origin) {
    case macos: return "it is for macOS, which has no CUDA";
    case other_maker: return fmt("it is a {} build, for another maker's GPUs", framework.other_maker);
    case conda_pin:
      return fmt("conda's {} package is installed, and admits no other build", problem.conda_pin);
    case conda_choice: return "conda chose the build for the CPU, as it does where it sees no NVIDIA driver";
    case pypi_for_windows: return "it is a +cpu wheel, the only kind that PyPI has for Windows";
    case cpu_index: return "it is a +cpu wheel, from an index of CPU builds";
    case no_plug_in: return "its CUDA plug-in is not installed";
    case cpu_distribution: return fmt("the package {} is made without it", framework.distribution->name);
    case compiled_so: break;
  }
  return "it was compiled with CUDA turned off, or where no CUDA toolkit was found";
}

std::string_view outcome_of(const ExtensionMismatch& problem) {
  if (problem.error) return "will not load";
  return problem.refuses_import ? "will refuse to be imported" : "loads, but may fail";
}

// Ends "it was built ".
std::string how_it_was_built(const ExtensionMismatch& problem) {
  const Extension& extension = *problem.extension;
  const Framework& framework = *extension.framework;
  const std::string& name = framework.row->name;
  if (problem.has_other_cuda)
    return fmt("for CUDA {}, and {} for CUDA {}", extension.cuda->text(), framework.label(),
               framework.cuda->text());
  if (problem.unmet != nullptr && problem.unmet->specifiers.starts_with("=="))
    return fmt("for {} {}, and {} is installed", name, problem.unmet->specifiers.substr(2),
               framework.version);
  if (const std::optional<bool>& is_old = problem.has_old_abi)
    return fmt("with the {} C++ ABI, and {} with the {} one", *is_old ? "old" : "new", framework.label(),
               *is_old ? "new" : "old");
  return fmt("for another version of {} than {}", name,
             framework.version.empty() ? "this one" : framework.version);
}

Strings labels_of(const Conflict& conflict) {
  Strings labels;
  for (const Distribution* distribution : conflict.distributions) {
    if (conflict.conda == nullptr) {
      labels.push_back(distribution->label());
    } else if (distribution->installer != "conda") {
      labels.push_back(fmt("{} from {}", distribution->label(), distribution->installer));
    }
  }
  if (conflict.conda != nullptr)
    labels.push_back(fmt("{} {} from conda", conflict.conda->name, conflict.conda->version));
  return labels;
}

}  // namespace

void add_loader_error(const LoaderError& error, Words& words) {
  if (const UnresolvedSymbols* unresolved = error.symbols) {
    words.add("loader error", fmt("\"{}: {}\"", unresolved->user_file(), loader_error(*unresolved)));
  } else if (const MissingLibrary* missing = error.library) {
    const bool is_elf = missing->load->format() == FileType::elf;
    words.add("loader error", fmt("\"{}{}\"", missing->library().name,
                                  is_elf ? ": cannot open shared object file" : " could not be found"));
  }
}

void add_extensions_to_rebuild(const Analysis& analysis, const Framework& framework, Words& words) {
  Strings names;
  for (const Load& load : analysis.loads) {
    const Extension* extension = load.extension;
    if (extension == nullptr || extension->framework != &framework) continue;
    if (extension->row == nullptr || !extension->row->released_with_framework)
      add_once(names, extension->name);
  }
  if (!names.empty()) words.add("then rebuild", join(names, ", "));
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const CpuOnlyFramework& problem) {
  const Framework& framework = *problem.framework;
  Words words{fmt("{} was built without CUDA: {}", framework.label(), why_without_cuda(problem)),
              {{"installed in", framework.folder()}}};
  if (!framework.row->symptom.empty() && framework.build == Framework::Build::cpu)
    words.add_symptom(framework.row->symptom);
  words.add("will not help", "installing a CUDA toolkit or a driver: neither adds CUDA to this build");
  if (problem.error)
    words.add("will not load", problem.error.library->load->extension->label() + ", a CUDA build");
  add_loader_error(problem.error, words);
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/,
            const ExtensionWithoutKernels& problem) {
  const CpuExtension& found = *problem.found;
  const Extension& extension = *found.extension;
  Words words{
      fmt("{} was built without CUDA, although {} has it", extension.label(), extension.framework->label())};
  words.add("no kernels in", join_first(found.files, 3));
  words.add("usual cause",
            extension.version.contains("+cpu")
                ? "it is a +cpu wheel, from an index of CPU builds"
                : "its setup.py saw no GPU or no nvcc, as in `docker build`, and chose the CPU");
  const std::string& symptom = found.message.empty() ? extension.row->symptom : found.message;
  if (!symptom.empty()) words.add_symptom(symptom);
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const FrameworkModuleLost& problem) {
  const Framework& framework = *problem.framework;
  return {fmt("{} cannot be imported: its module {} has gone", framework.label(),
              base_name(framework.lost_module)),
          {{"installed as", framework.lost_module}}};
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const ReleaseHasDefect& problem) {
  Words words{fmt("{} {}", problem.framework->label(), problem.defect->cause)};
  words.add_symptom(problem.defect->error);
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const ExtensionMismatch& problem) {
  const Extension& extension = *problem.extension;
  Words words{
      fmt("{} {}: it was built {}", extension.label(), outcome_of(problem), how_it_was_built(problem))};
  add_loader_error(problem.error, words);
  if (const UnresolvedSymbols* unresolved = problem.error.symbols) {
    if (!unresolved->symbols.empty())
      words.add("needs", readable(*unresolved->load, unresolved->symbols.front()->name));
    if (!unresolved->similar.empty())
      words.add("there is only", readable(*unresolved->load, unresolved->similar.front()));
  }
  if (problem.unmet != nullptr) words.add("it requires", problem.unmet->text());
  if (problem.has_other_cuda) words.add("its CUDA", extension.cuda_sign);
  words.add("installed", fmt("{}, in {}", extension.framework->label(), extension.framework->folder()));
  if (problem.error && extension.row != nullptr && !extension.row->mismatch_symptom.empty())
    words.add("at run time", fmt("\"{}\", as it hides the loader's error", extension.row->mismatch_symptom));
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const ModuleForOtherPython& problem) {
  const Installation& installation = *problem.installation;
  return {fmt("{} cannot be imported: it was built for Python {}, and this is {}",
              base_name(problem.package_folder), *other_python_of(problem.module, installation.environment),
              installation.python_release()),
          {{"its module", problem.module}}};
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const NoVariantForCuda& problem) {
  const Framework& framework = *problem.framework;
  const std::string wanted =
      problem.forced.empty()
          ? fmt("CUDA {}, which {} was built for", framework.after->cuda->text(), framework.after->label())
          : fmt("{}={}", framework.row->variant_variable, problem.forced);
  Strings releases;
  for (const std::string& path : framework.unfit_modules)
    add_once(releases, cuda_in(bare_name(path)).value_or(Version()).text());
  Words words{fmt("{} has no library for {}", framework.label(), wanted),
              {{"it has", "CUDA " + join(releases, ", ")}}};
  if (const auto& lenient = framework.row->exact_variant_before;
      problem.forced.empty() && framework.is_older_than(lenient))
    words.add("why",
              fmt("before {}, it takes no library of a nearby CUDA release, and runs on the CPU instead",
                  lenient->text()));
  words.add("do not", "copy or rename one of its libraries to another's name");
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const CompanionsMismatch& problem) {
  Strings labels;
  for (const Distribution* companion : problem.framework->unfit_companions)
    labels.push_back(companion->label());
  return {fmt("{} cannot be used with {}", join(labels, " and "), problem.framework->distribution->label())};
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const PackagesOverwritten& problem) {
  const Conflict& conflict = *problem.conflict;
  Words words{fmt("{} were installed over each other", join(labels_of(conflict), " and "))};
  if (!conflict.files.empty()) words.add("both own", join_first(conflict.files, 2));
  if (conflict.winner != nullptr) words.add("on disk", "the copy from " + conflict.winner->label());
  if (conflict.conda != nullptr) words.add("conda's record", conflict.conda->record);
  if (conflict.wanted != nullptr && conflict.framework == nullptr)
    words.add("required", conflict.wanted->label());
  add_loader_error(problem.error, words);
  if (problem.lost_cuda && !conflict.framework->row->symptom.empty())
    words.add_symptom(conflict.framework->row->symptom);
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const FrameworkHidden& problem) {
  const Framework& framework = *problem.framework;
  const char* place = problem.is_in_user_site ? "in the user's site-packages" : "on PYTHONPATH";
  const char* loss = problem.loses_cuda ? ", and that copy is a CPU-only build" : "";
  return {
      fmt("`import {}` takes the copy {}, not the environment's own{}", framework.row->package, place, loss),
      {{"wins", fmt("{}, in {}", framework.label(), framework.folder())}, {"hidden", problem.own->folder}}};
}

}  // namespace cudalink
