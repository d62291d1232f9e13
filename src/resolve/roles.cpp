#include "cudalink/resolve/roles.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/python/package_source.hpp"
#include "cudalink/resolve/unresolved_symbols.hpp"

namespace cudalink {
namespace {

using Evidence = Role::Evidence;

bool is_listed_as_optional(const Load& load) {
  const KnownExtension* known = load.extension == nullptr ? nullptr : load.extension->row;
  return known != nullptr && any_glob_matches(known->optional_files, base_name(load.input.path));
}

// Such as a provider for TensorRT, which is neither the framework's module nor one of its parts.
bool is_unused_by_import(const Rules& rules, const Framework& framework, const std::string& path) {
  return framework.import_succeeds && path != framework.module && !contains(framework.plug_ins, path) &&
         !framework.has_part(rules, path);
}

// A package with libx_ffmpeg5.so and libx_ffmpeg6.so tries each in turn.
bool has_numbered_siblings(const FileSystem& files, const std::string& path) {
  return std::ranges::any_of(files.names_in(folder_of(path)), [&](const std::string& other) {
    return is_native_name(other) && bare_name(other) != bare_name(path) &&
           variant_set_of(join_path(folder_of(path), other)) == variant_set_of(path);
  });
}

bool lacks_part_of_cuda(const Rules& rules, const Load& load) {
  return std::ranges::any_of(load.opening().closure, [&](std::size_t index) {
    const Library& library = load.library(index);
    return library.is_missing() &&
           (traits_of(rules, library.name).nvidia || framework_of_part(rules, library.name) != nullptr);
  });
}

// Such as numba's thread pool for TBB.
bool is_imported_on_demand(const Context& context, const Load& load) {
  const Binary& binary = *load.input.binary;
  const auto is_nvidias = [&](const Dependency& needed) {
    return traits_of(context.rules, needed.name).nvidia;
  };
  if (load.extension->framework != nullptr || binary.has_fatbins() ||
      std::ranges::any_of(binary.image().dependencies, is_nvidias))
    return false;
  const std::string module = split(base_name(load.input.path), ".").front();
  return PackageSource(*context.files, {load.extension->folder}).imports_only_on_demand(module);
}

// The digits behind the framework's name: 24 in libaddon_torch24-cuda.so. Empty if there are none.
std::string release_in_name(const std::string& path, const Framework& framework) {
  const std::string name = bare_name(path);
  const std::size_t at = name.rfind(framework.row->package);
  if (at == std::string::npos) return "";
  const std::size_t start = at + framework.row->package.size();
  std::string digits = name.substr(start, name.find_first_not_of("0123456789_", start) - start);
  std::erase(digits, '_');
  return digits;
}

// A package with a library for each release of its framework opens only that of the installed one.
bool is_for_other_release(const Context& context, const Load& load) {
  const Framework* framework = load.extension == nullptr ? nullptr : load.extension->framework;
  if (framework == nullptr || load.input.was_named()) return false;
  const auto installed = release_in(framework->version);
  const std::string own = release_in_name(load.input.path, *framework);
  if (!installed || own.size() < 2) return false;
  const std::string series = fmt("{}{}", installed->major_part(), installed->minor_part());
  const bool is_chosen = own == series || own == series + std::to_string(installed->part(2));
  return !is_chosen && has_numbered_siblings(*context.files, load.input.path);
}

// PTX and cubins are each for one architecture. A package that ships them as files picks among them, or
// compiles them.
bool is_loose_device_code(const Input& input) {
  const FileType type = input.binary->type();
  return (type == FileType::ptx || type == FileType::cubin) && !input.was_named() &&
         lower_case(input.path).contains("/site-packages/");
}

// For a file of a Python package that lacks a library: what shows that the package works without it.
Evidence why_optional(const Context& context, const Load& load) {
  const bool is_in_python = load.framework != nullptr || load.extension != nullptr;
  if (!is_in_python || load.opening().found_all || load.input.was_named()) return Evidence::none;
  if (is_listed_as_optional(load)) return Evidence::listed_as_optional;
  if (load.extension == nullptr) {
    const bool is_unused = is_unused_by_import(context.rules, *load.framework, load.input.path);
    return is_unused ? Evidence::unused_by_import : Evidence::none;
  }
  if (lacks_part_of_cuda(context.rules, load)) return Evidence::none;
  const bool may_be_passed_over = load.alone || has_numbered_siblings(*context.files, load.input.path);
  if (may_be_passed_over) return Evidence::lacks_nothing_of_cuda;
  return is_imported_on_demand(context, load) ? Evidence::imported_on_demand : Evidence::none;
}

// What the file alone shows.
Role own_role(const Context& context, const Load& load, Question question) {
  if (!load.process) return {Role::Kind::data, Evidence::for_another_system, true};
  if (is_for_other_release(context, load)) return {Role::Kind::variant, Evidence::for_other_release, true};
  if (const Load* retry = load.failed_retry.get()) {
    // Stricter than in an environment: a wheel's builder wants to hear of a library that no module needs.
    const Evidence evidence = why_optional(context, *retry);
    if (evidence == Evidence::listed_as_optional || (evidence != Evidence::none && !retry->alone))
      return {Role::Kind::optional, evidence, true};
  }
  if (const Evidence evidence = why_optional(context, load); evidence != Evidence::none)
    return {Role::Kind::optional, evidence, question == Question::environment && load.extension != nullptr};
  if (traits_of(context.rules, load.input.path).alternatives)
    return {Role::Kind::variant, Evidence::listed_as_variant};
  return {};
}

// Of libx_cuda12.so and libx_cuda13.so, a package needs only one.
void set_aside_numbered_variants(Loads& loads) {
  std::set<std::string> working;
  for (const Load& load : loads) {
    if (load.extension != nullptr && !load.role.is_set_aside && load.opening().succeeded())
      working.insert(variant_set_of(load.input.path));
  }
  for (Load& load : loads) {
    if (load.extension == nullptr || load.role.is_set_aside || load.opening().succeeded()) continue;
    if (working.contains(variant_set_of(load.input.path)))
      load.role = {Role::Kind::variant, Evidence::sibling_loads, true};
  }
}

// auditwheel gives a run path to the module alone, and the libraries that it bundles inherit that.
void set_aside_bundled_libraries(const FileSystem& files, Loads& loads) {
  const auto is_judged_in_archive = [&](const Load& load) {
    return !load.role.is_set_aside && files.archive_of(load.input.path) != nullptr;
  };
  std::set<const Binary*> loaded_whole;
  for (const Load& load : loads) {
    if (!is_judged_in_archive(load)) continue;
    const auto is_missing = [&](std::size_t other) { return load.library(other).is_missing(); };
    for (const std::size_t index : load.opening().closure) {
      if (index != load.root() && std::ranges::none_of(load.record().reachable_from(index), is_missing))
        loaded_whole.insert(load.library(index).binary);
    }
  }
  for (Load& load : loads) {
    if (is_judged_in_archive(load) && loaded_whole.contains(load.input.binary) && !load.input.was_named() &&
        !load.opening().found_all)
      load.role = {Role::Kind::essential, Evidence::loaded_by_sibling, true};
  }
}

// A package that picks one of the table's variants at run time needs only one with kernels to load.
void excuse_listed_variants(Context& context, Loads& loads) {
  using VariantSet = std::pair<const LibraryTraits*, std::string>;
  std::vector<std::pair<VariantSet, Load*>> variants;
  std::set<VariantSet> working;
  for (Load& load : loads) {
    const LibraryTraits& traits = traits_of(context.rules, load.input.path);
    if (load.role.is_set_aside || !traits.alternatives) continue;
    const VariantSet set(&traits, folder_of(load.input.path));
    variants.emplace_back(set, &load);
    if (load.input.binary->has_fatbins() && would_load(load, unresolved_symbols_of(context, load)))
      working.insert(set);
  }
  for (const auto& [set, load] : variants) {
    if (working.contains(set) && !load->opening().found_all)
      load->role = {Role::Kind::variant, Evidence::sibling_loads};
  }
}

// On Windows and macOS the ending tells: many modules only register operators, and import nothing of
// Python's.
bool is_python_module(const Rules& rules, const Load& load) {
  const std::string name = lower_case(load.input.path);
  return (load.format() == FileType::pe && name.ends_with(".pyd")) ||
         (load.format() == FileType::macho && name.ends_with(".so")) ||
         is_host_module(rules, *load.input.binary);
}

bool is_in_python_package(const FileSystem& files, const Input& input) {
  if (lower_case(input.path).contains("/site-packages/")) return true;
  const auto is_record = [](const std::string& name) { return name.ends_with(".dist-info"); };
  return !input.was_named() && std::ranges::any_of(files.names_in(absolute_path(input.container)), is_record);
}

bool is_imported_by_host(const Context& context, const Load& load, const Library& library) {
  const auto is_part = [&](const std::string& name) {
    return framework_of_part(context.rules, name) != nullptr;
  };
  if (!is_part(library.name) || is_part(load.input.path)) return false;
  const std::size_t requester = library.needed_by.value_or(load.root());
  if (load.format() == FileType::elf)
    return requester == load.root() && is_host_module(context.rules, *load.input.binary);
  return !is_part(load.library(requester).name) &&
         (is_python_module(context.rules, load) || is_in_python_package(*context.files, load.input));
}

// Whether a scanned program loads the file and all that it needs, as one with an RPATH does.
bool loads_in_a_program(const Load& load, const Loads& loads) {
  return std::ranges::any_of(loads, [&](const Load& other) {
    const auto is_the_file = [&](std::size_t index) {
      return other.library(index).binary == load.input.binary;
    };
    return other.is_program() && other.opening().found_all &&
           std::ranges::any_of(other.opening().closure, is_the_file);
  });
}

bool is_found_by_program(const Context& context, const Loads& loads, const Load& load, const Stage& stage,
                         const std::string& name) {
  if (load.input.was_named() || is_python_module(context.rules, load)) return false;
  if (load.format() == FileType::elf) return stage.run_time == nullptr && loads_in_a_program(load, loads);
  // On Windows and macOS a library is meant to search where its program does.
  const bool is_searched = name.starts_with("@rpath/") || !name.contains('/');
  const std::string wanted = lower_case(base_name(name));
  return is_searched && std::ranges::any_of(loads, [&](const Load& other) {
           return lower_case(base_name(other.input.path)) == wanted &&
                  load.process->accepts(*other.input.binary);
         });
}

}  // namespace

Loads with_roles(Context& context, Loads loads, Question question) {
  for (Load& load : loads) load.role = own_role(context, load, question);
  if (question == Question::environment) set_aside_numbered_variants(loads);
  set_aside_bundled_libraries(*context.files, loads);
  if (question != Question::each_file) excuse_listed_variants(context, loads);
  return loads;
}

void note_files_set_aside(const std::vector<Input>& inputs, const Loads& judged, const Loads& set_aside,
                          Unexamined& unexamined) {
  Strings data;
  for (const Input& input : inputs) {
    if (is_loose_device_code(input)) data.push_back(input.shown);
  }
  std::vector<const Extension*> without_variant;
  for (const Load& load : set_aside) {
    if (load.role.kind == Role::Kind::data) data.push_back(load.input.shown);
    if (load.role.evidence != Evidence::for_other_release ||
        std::ranges::contains(without_variant, load.extension))
      continue;
    const auto is_chosen = [&](const Load& other) {
      return other.extension == load.extension &&
             variant_set_of(other.input.path) == variant_set_of(load.input.path);
    };
    if (std::ranges::none_of(judged, is_chosen)) without_variant.push_back(load.extension);
  }

  for (const Extension* extension : without_variant)
    unexamined.skipped.push_back({Skipped::Check::packages,
                                  Skipped::Reason::no_variant_for_release,
                                  extension->label(),
                                  {},
                                  {extension->framework->label()}});
  if (!data.empty())
    unexamined.skipped.push_back({Skipped::Check::files, Skipped::Reason::package_data, "", data});
}

bool holds_unused_kernels(const Input& input, const Loads& set_aside) {
  return is_loose_device_code(input) || std::ranges::any_of(set_aside, [&](const Load& load) {
           const bool is_never_loaded =
               load.role.kind == Role::Kind::data || load.role.evidence == Evidence::for_other_release;
           return is_never_loaded && load.input.binary == input.binary;
         });
}

Role::Kind role_of_kernels(const Rules& rules, const std::string& path, bool was_scanned) {
  if (traits_of(rules, path).alternatives) return Role::Kind::variant;
  // A program need never call the kernels of a library that it loads, unless that is its framework's backend.
  return was_scanned || framework_of_backend(rules, path) != nullptr ? Role::Kind::essential
                                                                     : Role::Kind::optional;
}

Excuse excuse_for(const Context& context, const Loads& loads, const Load& load, const Stage& stage,
                  const Library& library) {
  if (load.alone && library.state == Library::State::not_found) {
    if (is_imported_by_host(context, load, library)) return Excuse::imported_by_host;
    if (is_found_by_program(context, loads, load, stage, library.name)) return Excuse::found_by_program;
  }
  return load.role.kind == Role::Kind::optional ? Excuse::optional_file : Excuse::none;
}

}  // namespace cudalink
