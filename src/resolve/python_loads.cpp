// Opens one file in an environment, after the framework that it needs.

#include <algorithm>

#include "../python/parts.hpp"
#include "../python/wheels.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/python/source_text.hpp"

namespace cudalink {
namespace {

// A package with libx_ffmpeg5.so and libx_ffmpeg6.so tries each in turn.
bool has_variants(const FileSystem& files, const std::string& path) {
  return std::ranges::any_of(files.names_in(folder_of(path)), [&](const std::string& other) {
    return is_native_name(other) && bare_name(other) != bare_name(path) &&
           variant_set_of(join_path(folder_of(path), other)) == variant_set_of(path);
  });
}

// But for one that calls PyTorch's stable interface without linking it, and so counts on a program to supply
// that.
bool is_module(const Rules& rules, const Binary& binary) {
  return is_host_module(rules, binary) &&
         std::ranges::none_of(binary.contents().symbols().imports(),
                              [](const Import& import) { return import.name.starts_with("aoti_torch_"); });
}

bool is_spare(const PythonHost& host, const Load& load) {
  const LoadStep& step = load.record().steps[load.own_step];
  if (step.found_all || load.input.was_named()) return false;
  const KnownExtension* known = load.extension == nullptr ? nullptr : load.extension->row;
  if (known != nullptr && any_glob_matches(known->optional_files, base_name(load.input.path))) return true;
  // Such as a provider for TensorRT: `doctor` checks the files that the framework cannot do without.
  if (const Framework* framework = load.extension == nullptr ? load.framework : nullptr) {
    const std::string& path = load.input.path;
    return path != framework->module && !contains(framework->plug_ins, path) &&
           !framework->has_part(host.context.rules, path) && framework->imports.process &&
           framework->imports.succeeded();
  }
  const auto is_essential = [&](std::size_t index) {
    const Library& library = load.library(index);
    return library.is_missing() && (traits_of(host.context.rules, library.name).nvidia ||
                                    framework_of_part(host.context.rules, library.name) != nullptr);
  };
  return std::ranges::none_of(step.closure, is_essential) &&
         (load.alone || has_variants(*host.context.files, load.input.path));
}

Extension read_extension(const PythonHost& host, const std::string& folder,
                         const Distribution* distribution) {
  Extension extension{.name = base_name(folder), .folder = folder, .distribution = distribution};
  const std::string source = host.context.files->read_text(join_path(folder, "version.py")).value_or("");
  extension.version = assigned_text(source, "__version__").value_or("");
  if (distribution != nullptr) {
    extension.name = distribution->name;
    if (extension.version.empty() || distribution->version.contains('+'))
      extension.version = distribution->version;
    extension.requirements = host.packages.requirements(*distribution);
    extension.from_conda = host.packages.conda_record_of(*distribution, {distribution->name}) != nullptr;
  }
  describe_from_wheel(host, extension);
  if (const auto plus = extension.version.find('+'); plus != std::string::npos) {
    extension.cuda = cuda_in(extension.version.substr(plus));
    extension.cuda_sign = "its version is " + extension.version;
  }
  for (const KnownExtension& row : host.context.rules.all<KnownExtension>()) {
    if (extension.row == nullptr && contains(row.packages, normalised_name(extension.name)))
      extension.row = &row;
  }
  return extension;
}

}  // namespace

Extension& PythonHost::extension_holding(const Input& input) {
  const std::string folder = packages.package_of(input.path);
  const Distribution* distribution = packages.owner_of(input.path);
  // An editable install's RECORD lists none of its files.
  if (const Distribution* named = packages.find({normalised_name(base_name(folder))});
      distribution == nullptr && named != nullptr &&
      std::ranges::contains(packages.copies_of(base_name(folder)), folder, &PackageCopy::folder))
    distribution = named;
  const auto [known, is_new] = extensions_.try_emplace(distribution != nullptr ? distribution->info : folder);
  Extension& extension = known->second;
  if (is_new) extension = read_extension(*this, folder, distribution);
  if (const Dependency* runtime = runtime_needed_by(*input.binary); runtime != nullptr && !extension.cuda) {
    extension.cuda = library_version(runtime->name);
    extension.cuda_sign = fmt("{} needs {}", base_name(input.path), runtime->name);
  }
  for (const Dependency& dependency : input.binary->image().dependencies)
    extension.needs_cuda = extension.needs_cuda || library_stem(dependency.name).contains("cuda");
  return extension;
}

Load PythonHost::open_after(const Framework* framework, const Input& input) {
  Imports imports = framework != nullptr && imported(*framework).imports.process ? framework->imports.clone()
                                                                                 : start(*input.binary);
  const bool is_whole = is_module(context.rules, *input.binary) ||
                        framework_linked_by(*input.binary) != nullptr ||
                        (framework != nullptr && input.path == framework->module);
  Load load{.input = input, .alone = !is_whole, .framework = framework};
  // After an import that fails, what the file lacks is only a consequence.
  const bool is_reached = imports.succeeded();
  if (!is_reached || (framework != nullptr && input.path == framework->module)) load.stages = imports.stages;
  Imports first_try = imports.clone();
  if (first_try.open(input.path, false, !load.alone).succeeded() || !is_reached) {
    imports = std::move(first_try);
  } else {
    preload_for(*this, imports, input.path, load.alone);
    imports.open(input.path, false, !load.alone);
  }
  load.process = imports.process;
  load.own_step = imports.stages.back().step;
  if (is_reached) load.stages.push_back(imports.stages.back());
  return load;
}

Load PythonHost::load(const Input& input) {
  const Framework* holder = framework_holding(input.path);
  const Framework* linked = framework_linked_by(*input.binary);
  if (linked != nullptr && wheel_replaces(*linked, input)) linked = nullptr;
  Extension* extension = holder == nullptr ? &extension_holding(input) : nullptr;
  Load load = open_after(holder != nullptr ? holder : linked, input);
  const auto found_all = [](const Load& tried) { return tried.record().steps[tried.own_step].found_all; };
  // It may need a framework through a library of its own, or only for the CUDA libraries that come with it.
  for (auto next = frameworks_.begin();
       load.framework == nullptr && !found_all(load) && next != frameworks_.end(); ++next) {
    if (wheel_replaces(*next, input)) continue;
    const bool needs_part =
        std::ranges::any_of(load.record().steps[load.own_step].closure, [&](std::size_t index) {
          return load.library(index).is_missing() && next->has_part(context.rules, load.library(index).name);
        });
    if (needs_part) linked = &*next;
    if (Load tried = open_after(&*next, input); needs_part || found_all(tried)) load = std::move(tried);
  }
  // A second copy of a framework, such as a wheel of it, is no extension of the first.
  if (extension != nullptr && linked != nullptr && framework_of_part(context.rules, input.path) == nullptr)
    extension->framework = linked;
  load.extension = extension;
  load.spare = is_spare(*this, load);
  if (load.record().steps[load.own_step].succeeded() || load.framework == nullptr)
    open_run_time_libraries(context, load);
  return load;
}

}  // namespace cudalink
