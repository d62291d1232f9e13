// Chooses the files of an environment that CUDA depends on, and scans them as its interpreter would load
// them.

#include <algorithm>
#include <set>

#include "../python/parts.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"

namespace cudalink {
namespace {

using Build = Framework::Build;

bool loads(const Load& load) { return load.record().steps[load.own_step].succeeded(); }

class EnvironmentScan {
 public:
  EnvironmentScan(Context& context, PythonHost& host, Facts& facts, PythonFacts& python)
      : context_(context), host_(host), facts_(facts), python_(python) {}

  void add_framework(const Framework& framework) {
    python_.frameworks.push_back(&framework);
    if (framework.after != nullptr && !is_ready(*framework.after))
      return skip(framework.row->name, *framework.after);
    if (framework.module.empty()) {
      if (framework.unfit_modules.empty() && framework.lost_module.empty() && framework.build != Build::cpu)
        facts_.unchecked.push_back(
            fmt("{} not checked: no compiled module of it is in use", framework.label()));
      return;
    }
    if (!input_at(framework.module, framework.folder())) return;
    add(host_.load_framework(framework));
    if (!is_ready(framework)) return;
    for (const std::string& path : framework.plug_ins) {
      if (const auto input = input_at(path, framework.folder())) add(host_.load(*input));
    }
    if (framework.took_preloads && !framework.row->preload_note.empty())
      facts_.unchecked.push_back(
          fmt("assuming that a program which uses {} {}", framework.row->name, framework.row->preload_note));
  }

  void add_extensions() {
    const Strings& files = host_.packages.native_files();
    std::map<const Extension*, std::vector<Load>> by_extension;
    Strings for_other_python;
    for (std::size_t done = 0; const std::string& path : files) {
      if (context_.request.progress) context_.request.progress("resolving", done++, files.size());
      if (!is_extension_file(path)) continue;
      if (other_python_of(path, host_.environment)) {
        for_other_python.push_back(path);
      } else if (const auto input = input_at(path, host_.packages.package_of(path))) {
        Load load = host_.load(*input);
        if (!by_extension.contains(load.extension)) python_.extensions.push_back(load.extension);
        by_extension[load.extension].push_back(std::move(load));
      }
    }
    for (const Extension* extension : python_.extensions) add_extension(*extension, by_extension[extension]);
    for (const std::string& path : for_other_python) {
      const auto is_twin = [&](const std::string& other) {
        return folder_of(other) == folder_of(path) && bare_name(other) == bare_name(path) &&
               !other_python_of(other, host_.environment);
      };
      if (std::ranges::none_of(files, is_twin))
        python_.for_other_python.try_emplace(host_.packages.package_of(path), path);
    }
    for (const auto& [framework, names] : skipped_) {
      facts_.unchecked.push_back(
          fmt("{} not checked: {} has to be put right first", join_first(names, 6), framework));
    }
    if (host_.packages.walk_was_cut())
      facts_.unchecked.emplace_back("some packages not checked: the folders of sys.path hold too many files");
  }

 private:
  static bool is_ready(const Framework& framework) {
    return framework.imports.process && framework.imports.succeeded();
  }

  void skip(const std::string& name, const Framework& needed) { skipped_[needed.row->name].push_back(name); }

  std::optional<Input> input_at(const std::string& path, const std::string& package) {
    const Binary* binary = context_.store.find(path).binary;
    if (binary == nullptr || !seen_.insert(binary).second) return std::nullopt;
    if (!binary->problem() && binary->is_executable_format()) return Input{path, path, binary, package};
    facts_.damaged_libraries.push_back(
        {path, Error::damaged(binary->problem() ? binary->problem()->what()
                                                : "it is " + describe_content(*binary))});
    return std::nullopt;
  }

  void add(Load load) {
    facts_.inputs.files.push_back(load.input);
    facts_.loads.push_back(std::move(load));
  }

  // Links a framework, holds kernels, or is a module that needs NVIDIA's libraries.
  bool is_extension_file(const std::string& path) {
    const Rules& rules = context_.rules;
    const std::string package = host_.packages.package_of(path);
    if (base_name(package) == "nvidia" || traits_of(rules, path).nvidia ||
        std::ranges::contains(rules.all<PythonFramework>(), base_name(package), &PythonFramework::package) ||
        host_.framework_holding(path) != nullptr)
      return false;
    const auto copies = host_.packages.copies_of(base_name(package));
    if (!copies.empty() && copies.front().folder != package) return false;
    const Binary* binary = context_.store.find(path).binary;
    if (binary == nullptr) return false;
    if (binary->problem() || !binary->is_executable_format()) {
      return std::ranges::any_of(rules.all<KnownExtension>(), [&](const KnownExtension& row) {
        return contains(row.packages, normalised_name(base_name(package)));
      });
    }
    const auto needs = [&](const auto& matches) {
      return std::ranges::any_of(binary->image().dependencies, matches, &Dependency::name);
    };
    return binary->image().kind == Image::Kind::library &&
           (has_fatbins(*binary) || host_.framework_linked_by(*binary) != nullptr ||
            needs([&](const std::string& name) { return framework_of_part(rules, name) != nullptr; }) ||
            (needs([&](const std::string& name) { return traits_of(rules, name).nvidia; }) &&
             is_host_module(rules, *binary)));
  }

  void add_extension(const Extension& extension, std::vector<Load>& all) {
    if (extension.framework != nullptr && !is_ready(*extension.framework))
      return skip(extension.name, *extension.framework);
    Strings working;
    for (const Load& load : all) {
      if (loads(load)) working.push_back(variant_set_of(load.input.path));
    }
    note_lack_of_kernels(extension, all);
    for (Load& load : all) {
      // Of libx_cuda12.so and libx_cuda13.so, the package needs only one.
      if (!load.spare && (loads(load) || !contains(working, variant_set_of(load.input.path))))
        add(std::move(load));
    }
  }

  void note_lack_of_kernels(const Extension& extension, const std::vector<Load>& all) {
    if (extension.framework == nullptr || extension.framework->build != Build::cuda || extension.cuda) return;
    CpuExtension found{&extension};
    for (const Load& load : all) {
      const Binary& binary = *load.input.binary;
      if (has_fatbins(binary) || (!load.spare && !loads(load))) return;
      found.files.push_back(load.input.path);
    }
    for (const Load& load : all) {
      for (const char* start : {"Not compiled with GPU", "Not compiled with CUDA"}) {
        if (found.message.empty())
          found.message = load.input.binary->contents().find_string(start).value_or("");
      }
    }
    if (extension.row != nullptr || !found.message.empty())
      python_.cpu_extensions.push_back(std::move(found));
  }

  Context& context_;
  PythonHost& host_;
  Facts& facts_;
  PythonFacts& python_;
  std::set<const Binary*> seen_;
  std::map<std::string, Strings> skipped_;
};

}  // namespace

std::unique_ptr<Facts> gather_environment_facts(Context& context) {
  auto facts = std::make_unique<Facts>(context);
  facts->target = described_target(context);
  PythonHost& host = PythonHosts::of(context).requested(context);
  const auto python = std::make_shared<PythonFacts>(&host);
  facts->python = python;

  EnvironmentScan scan(context, host, *facts, *python);
  for (const Framework& framework : host.frameworks()) scan.add_framework(framework);
  scan.add_extensions();
  python->conflicts = find_conflicts(*python);
  if (host.failed_start()) facts->loads.push_back(*host.failed_start());
  const Binary* interpreter = context.store.find(host.environment.interpreter).binary;
  if (interpreter == nullptr || !interpreter->is_executable_format() || interpreter->problem())
    facts->unchecked.emplace_back(
        "interpreter check skipped: it is absent or no program, so assuming a usual one");
  if (python->frameworks.empty() && python->extensions.empty() && python->for_other_python.empty()) {
    facts->inputs.problems.push_back(
        {host.environment.prefix,
         Error::foreign("it has no GPU framework and no package that uses CUDA, so nothing was inspected; "
                        "activate another environment, or name it: cudalink doctor ENV")});
  }
  add_cuda_facts(context, *facts);
  add_loader_facts(context, *facts);
  for (const auto& [file, claims] : host.packages.claims()) {
    const auto is_it = [&](const Miss& miss) { return base_name(miss.library().name) == base_name(file); };
    if (std::ranges::any_of(facts->misses, is_it) && !context.files->exists(file))
      python->lost_files[file] = claims.front().distribution;
  }
  facts->overview = describe_environment(*facts);
  return facts;
}

}  // namespace cudalink
