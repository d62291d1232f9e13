// Opens a file in a Python environment, after the framework that it needs.

#include <algorithm>

#include "cudalink/resolve/simulate.hpp"
#include "cudalink/tables/pytorch.hpp"

namespace cudalink {
namespace {

// One that calls a framework's stable interface without linking it counts on a program to supply that.
bool is_self_contained_module(const Rules& rules, const Binary& binary) {
  return is_host_module(rules, binary) && std::ranges::none_of(binary.contents().symbols().imports(),
                                                               pytorch::is_of_stable_abi, &Import::name);
}

Load open_after(PythonHost& host, const Framework* framework, const Input& input) {
  const bool follows_import = framework != nullptr && host.imported(*framework).imports;
  Imports imports = follows_import ? framework->imports->clone() : host.start(*input.binary);
  const bool is_frameworks_module = framework != nullptr && input.path == framework->module;
  const bool must_be_whole = is_self_contained_module(host.context.rules, *input.binary) ||
                             host.framework_linked_by(*input.binary) != nullptr || is_frameworks_module;
  Load load{.input = input, .alone = !must_be_whole, .framework = framework};

  // After an import that fails, what the file lacks is only a consequence.
  const bool is_reached = imports.succeeded();
  if (!is_reached || is_frameworks_module) load.stages = imports.stages;

  Imports first_try = imports.clone();
  if (first_try.open(input.path, false, must_be_whole).succeeded() || !is_reached) {
    imports = std::move(first_try);
  } else {
    preload_for(host, imports, input.path, load.alone);
    imports.open(input.path, false, must_be_whole);
  }
  load.process = imports.process;
  load.failed_preloads = imports.failed_preloads;
  load.own_step = imports.stages.back().step;
  if (is_reached) load.stages.push_back(imports.stages.back());
  return load;
}

bool lacks_part_of(const Rules& rules, const Load& load, const Framework& framework) {
  return std::ranges::any_of(load.opening().closure, [&](std::size_t index) {
    return load.library(index).is_missing() && framework.has_part(rules, load.library(index).name);
  });
}

std::ptrdiff_t count_absent_at_run_time(const Rules& rules, const Load& load) {
  return std::ranges::count_if(load.stages, [&](const Stage& stage) {
    const Library& library = load.library(load.step(stage).root);
    return stage.run_time != nullptr && library.is_missing() && !traits_of(rules, library.name).driver;
  });
}

void open_frameworks_libraries(PythonHost& host, Load& load) {
  const std::size_t opener = load.find(load.framework->row->opener).value_or(load.root());
  for (const RunTimeLibrary& library : host.libraries_opened_by(*load.framework))
    open_run_time_library(host.context, load, library, opener);
}

// dlopen finds a library that is loaded already, wherever it lies.
void retry_after_frameworks(PythonHost& host, Load& load) {
  const Rules& rules = host.context.rules;
  for (const Framework& framework : host.frameworks()) {
    if (load.framework != nullptr || count_absent_at_run_time(rules, load) == 0) return;
    if (!host.imported(framework).import_succeeds) continue;
    Load tried = open_after(host, &framework, load.input);
    tried.extension = load.extension;
    open_run_time_libraries(host.context, tried);
    if (count_absent_at_run_time(rules, tried) < count_absent_at_run_time(rules, load))
      load = std::move(tried);
  }
}

}  // namespace

Load load_in_python(PythonHost& host, const Input& input) {
  const Rules& rules = host.context.rules;
  const Framework* holder = host.framework_holding(input.path);
  const Framework* linked = host.framework_linked_by(*input.binary);
  if (linked != nullptr && wheel_replaces(host, *linked, input)) linked = nullptr;
  Extension* extension = holder == nullptr ? &host.extension_holding(input) : nullptr;
  Load load = open_after(host, holder != nullptr ? holder : linked, input);

  // It may need a framework through a library of its own, or only for the CUDA libraries that come with it.
  for (const Framework& framework : host.frameworks()) {
    if (load.framework != nullptr || load.opening().found_all) break;
    if (wheel_replaces(host, framework, input)) continue;
    const bool needs_part = lacks_part_of(rules, load, framework);
    if (needs_part) linked = &framework;
    Load tried = open_after(host, &framework, input);
    if (needs_part || tried.opening().found_all) load = std::move(tried);
  }

  // A second copy of a framework, such as a wheel of it, is no extension of the first.
  if (extension != nullptr && linked != nullptr && framework_of_part(rules, input.path) == nullptr)
    extension->framework = linked;
  load.extension = extension;
  if (holder != nullptr && holder->import_succeeds && input.path == holder->module)
    open_frameworks_libraries(host, load);
  if (load.opening().succeeded() || load.framework == nullptr) open_run_time_libraries(host.context, load);
  if (load.opening().succeeded()) retry_after_frameworks(host, load);
  return load;
}

Load load_framework(PythonHost& host, const Framework& framework) {
  Context& context = host.context;
  Imports imports = framework.imports->clone();
  const Binary* module = context.store.find(framework.module).binary;
  Load load{.input = {framework.module, framework.module, module, framework.folder()},
            .process = imports.process,
            .own_step = imports.stages.back().step,
            .stages = imports.stages,
            .framework = &framework};
  if (!imports.succeeded()) {
    // The import ends at its first error, so the module may not have been reached.
    if (load.library(load.root()).binary != module) {
      imports.open(framework.module);
      load.own_step = imports.stages.back().step;
    }
    return load;
  }
  open_frameworks_libraries(host, load);
  open_run_time_libraries(context, load);
  return load;
}

}  // namespace cudalink
