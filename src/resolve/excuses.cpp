// A library that a file lacks when it is scanned alone may be there when the file is really loaded.
#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/os/files.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/tables/libraries.hpp"
#include "role_steps.hpp"

namespace cudalink {
namespace {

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

Excuse excuse_for(const Context& context, const Loads& loads, const Load& load, const Stage& stage,
                  const Library& library) {
  if (load.alone && library.state == Library::State::not_found) {
    if (is_imported_by_host(context, load, library)) return Excuse::imported_by_host;
    if (is_found_by_program(context, loads, load, stage, library.name)) return Excuse::found_by_program;
  }
  return load.role.kind == Role::Kind::optional ? Excuse::optional_file : Excuse::none;
}

}  // namespace cudalink
