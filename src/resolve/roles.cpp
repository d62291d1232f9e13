#include "cudalink/resolve/roles.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"
#include "cudalink/python/host.hpp"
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
  return may_be_passed_over ? Evidence::lacks_nothing_of_cuda : Evidence::none;
}

// What the file alone shows.
Role own_role(const Context& context, const Load& load, Question question) {
  if (!load.process) return {Role::Kind::data, Evidence::for_another_system, true};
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
    if (load.extension != nullptr && load.opening().succeeded())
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
