#include "named_libraries.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/inputs/requirements.hpp"
#include "cudalink/python/source_text.hpp"
#include "cudalink/python/versions.hpp"
#include "cudalink/resolve/library_names.hpp"

namespace cudalink {
namespace {

using Need = AbsentLibrary::Need;

bool has_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.contains(word); });
}

bool is_opened_at_top_level(const std::string& source, const std::string& name) {
  return std::ranges::any_of(top_level_statements(source), [&](const std::string& statement) {
    return has_any(statement, {"CDLL(", "LoadLibrary("}) && string_literals(statement) == Strings{name} &&
           !has_any(statement, {" if ", "lambda", "def "});
  });
}

void add_from_python(const PythonHost& host, const Distribution& distribution, const std::string& path,
                     const TextSigns& signs, std::vector<NamedLibrary>& libraries) {
  const std::string& source = signs.python_sources.at(path);
  Strings literals = signs.literals.at(path);
  // ctypes.util.find_library("cudart")
  for (const char* stem : {"cuda", "cudart", "nvrtc"}) {
    if (source.contains(fmt("find_library(\"{}\")", stem)) ||
        source.contains(fmt("find_library('{}')", stem)))
      literals.push_back(fmt("lib{}.so", stem));
  }
  for (const auto& [stem, names] : nvidia_libraries_named(host.context.rules, literals)) {
    const std::string module = base_name(path) == "__init__.py" ? folder_of(path) : path;
    const bool is_at_import = names.size() == 1 && is_opened_at_top_level(source, names.front()) &&
                              host.packages.source_of(distribution).always_imports_file(module);
    libraries.push_back({path, names, is_at_import ? Need::at_import : Need::perhaps});
  }
}

bool is_found(const PythonHost& host, const Imports& imports, const NamedLibrary& library,
              std::size_t caller) {
  const std::unique_ptr<Process> process = imports.process->clone();
  return std::ranges::any_of(library.names, [&](const std::string& name) {
    const std::size_t step = process->open(name, {.caller = caller, .bind_now = false});
    // A bare name in Python's own code gets no help from the package's requirements.
    return process->record().libraries[process->record().steps[step].root].is_loaded() ||
           (library.need != Need::at_import && !copy_found_by_package(host, library.opener, name).empty());
  });
}

// Null if there is nothing to tell the environment's machine by.
const Binary* any_binary_of(const PythonHost& host, const NamedLibrary& library) {
  for (const std::string& path :
       {library.opener, host.environment.interpreter, host.context.files->locate("/bin/sh")}) {
    const Binary* binary = path.empty() ? nullptr : host.context.store.find(path).binary;
    if (binary != nullptr && binary->type() == FileType::elf && !binary->problem()) return binary;
  }
  return nullptr;
}

// "cufile" of load_nvidia_dynamic_lib("cufile"), which is the call of NVIDIA's package cuda-pathfinder.
Strings stems_given_to_pathfinder(const PythonHost& host, const Distribution& distribution) {
  constexpr std::string_view call = "load_nvidia_dynamic_lib(\"";
  Strings stems;
  for (const std::string& path : host.packages.files_of(distribution).likely_to_open_cuda) {
    const std::string source = host.context.files->read_text(path).value_or("");
    for (std::size_t at = source.find(call); at != std::string::npos; at = source.find(call, at)) {
      at += call.size();
      add_once(stems, source.substr(at, source.find('"', at) - at));
    }
  }
  return stems;
}

}  // namespace

Strings names_opened_from_wheel(const PythonHost& host, const GpuPackage& package, const Requirement& wheel) {
  if (host.format != FileType::elf || !wheel.name.starts_with("nvidia-")) return {};
  const Rules& rules = host.context.rules;
  Strings stems = stems_given_to_pathfinder(host, *package.distribution);
  // A package that links no CUDA requires these two only to open them.
  const Strings runtimes{"cudart", "nvrtc"};
  if (package.reach == GpuPackage::Reach::opens_by_name)
    std::ranges::copy(runtimes, std::back_inserter(stems));
  const auto cuda = cuda_in(wheel.name) ? cuda_in(wheel.name) : lowest_admitted(wheel.specifiers);
  for (const std::string& stem : stems) {
    const std::string name = fmt("lib{}.so", stem);
    if (!distribution_supplies(rules, wheel.name, name, {})) continue;
    if (contains(runtimes, stem) && cuda >= Version(12, 0)) return {fmt("{}.{}", name, cuda->major_part())};
    // Nothing here tells the version in its name, so any will do.
    constexpr int highest_version = 20;
    Strings names{name, name + ".11.0", name + ".11.2"};
    for (int version = 0; version <= highest_version; ++version) names.push_back(fmt("{}.{}", name, version));
    return names;
  }
  return {};
}

std::vector<NamedLibrary> libraries_named_by(const PythonHost& host, const Distribution& distribution,
                                             const TextSigns& signs) {
  const Rules& rules = host.context.rules;
  const RecordedFiles& files = host.packages.files_of(distribution);
  std::vector<NamedLibrary> libraries;
  for (const std::string& path : files.native) {
    const auto literals = signs.literals.find(path);
    if (literals == signs.literals.end()) continue;
    for (const auto& [stem, names] : nvidia_libraries_named(rules, literals->second)) {
      const Product* product = product_of(rules, stem);
      const bool is_vital = product != nullptr && !product->first_call.empty() &&
                            library_version(names.front()) &&
                            host.context.store.find(path).binary->contents().symbols().has_import("dlopen");
      libraries.push_back({path, names, is_vital ? Need::likely : Need::perhaps});
    }
  }
  for (const std::string& path : files.likely_to_open_cuda) {
    if (signs.python_sources.contains(path)) add_from_python(host, distribution, path, signs, libraries);
    if (signs.driver_callers.contains(path)) libraries.push_back({path, {"libcuda.so.1"}});
  }
  return libraries;
}

void resolve_named_libraries(PythonHost& host, const std::vector<NamedLibrary>& libraries,
                             GpuPackage& package) {
  if (host.format != FileType::elf) return;
  for (const NamedLibrary& library : libraries) {
    const Binary* like = any_binary_of(host, library);
    if (like == nullptr || traits_of(host.context.rules, library.names.front()).driver) continue;
    Imports imports = host.start(*like);
    std::size_t caller = 0;
    // Loading the opener takes a while, and only adds its run path.
    if (is_found(host, imports, library, caller)) continue;
    if (is_native_name(library.opener) && imports.open(library.opener, false, false).succeeded())
      caller = imports.process->record().steps.back().root;
    if (is_found(host, imports, library, caller)) continue;
    const auto bringer = std::ranges::find_if(host.frameworks(), [&](const Framework& framework) {
      return framework.import_succeeds && is_found(host, *framework.imports, library, 0);
    });
    if (bringer == host.frameworks().end()) {
      package.absent.push_back({library.names.front(), library.opener, library.need});
    } else if (library.need != Need::perhaps) {
      package.counts_on_import = &*bringer;
    }
  }
}

}  // namespace cudalink
