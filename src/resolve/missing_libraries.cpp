#include "cudalink/resolve/missing_libraries.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

bool is_same_name(const Load& load, std::string_view one, std::string_view other) {
  return load.input.binary->type() == FileType::elf
             ? base_name(one) == base_name(other)
             : lower_case(base_name(one)) == lower_case(base_name(other));
}

void find_other_copies(Context& context, Miss& miss) {
  const Load& load = *miss.load;
  const std::string& name = miss.library().name;
  std::set<const Binary*> seen;
  for (const Copy& copy : nearby_copies(context, load, miss.index)) {
    const std::string& soname = copy.binary->image().soname;
    const bool same_name = is_same_name(load, copy.file.path, name);
    if (same_name && !std::ranges::contains(miss.copies, copy.binary, [&](const std::string& path) {
          return context.store.find(path).binary;
        })) {
      miss.copies.push_back(copy.file.path);
    } else if (!same_name &&
               (is_same_name(load, copy.file.path, soname) || is_same_name(load, soname, name)) &&
               seen.insert(copy.binary).second) {
      miss.other_versions.push_back(copy.file.path);
    }
  }
  if (miss.copies.empty()) return;
  const std::string folder = folder_of(miss.copies.front());
  miss.cache_is_stale =
      std::ranges::contains(read_ld_so_conf(*context.files), folder, &ConfiguredFolder::folder) &&
      !miss.load->library(miss.requester()).binary->image().no_default_folders;
  const Image& copy = context.store.find(miss.copies.front()).binary->image();
  miss.copy_needs_its_folder =
      !copy.rpath && !copy.runpath && std::ranges::any_of(copy.dependencies, [&](const Dependency& needed) {
        return context.files->exists(join_path(folder, needed.name));
      });
  miss.run_path = run_path_to(*context.files, miss.load->library(miss.requester()), folder);
}

// On Windows and macOS the ending tells: many modules only register operators, and import nothing of
// Python's.
bool is_python_module(const Context& context, const Input& input) {
  const std::string name = lower_case(input.path);
  return (input.binary->type() == FileType::pe && name.ends_with(".pyd")) ||
         (input.binary->type() == FileType::macho && name.ends_with(".so")) ||
         is_host_module(context.rules, *input.binary);
}

bool is_in_python_package(const Context& context, const Input& input) {
  if (lower_case(input.path).contains("/site-packages/")) return true;
  return !input.was_named() &&
         std::ranges::any_of(context.files->names_in(absolute_path(input.container)),
                             [](const std::string& name) { return name.ends_with(".dist-info"); });
}

bool is_left_to_host(const Context& context, const Miss& miss) {
  const Load& load = *miss.load;
  const auto is_part = [&](const std::string& name) {
    return framework_of_part(context.rules, name) != nullptr;
  };
  if (!load.alone || miss.library().state != Library::State::not_found || !is_part(miss.library().name) ||
      is_part(load.input.path))
    return false;
  if (load.input.binary->type() == FileType::elf)
    return miss.requester() == load.root() && is_host_module(context.rules, *load.input.binary);
  return !is_part(load.library(miss.requester()).name) &&
         (is_python_module(context, load.input) || is_in_python_package(context, load.input));
}

// Whether a scanned program brings the file and all that it needs, as one with an RPATH does.
bool loads_in_a_program(const Load& load, const std::vector<Load>& loads) {
  return std::ranges::any_of(loads, [&](const Load& other) {
    const LoadStep& start = other.record().steps[other.own_step];
    return other.is_program() && start.found_all &&
           std::ranges::any_of(start.closure, [&](std::size_t index) {
             return other.library(index).binary == load.input.binary;
           });
  });
}

// On Windows and macOS a library is meant to search where its program does.
bool is_left_to_program(const Context& context, const Miss& miss, const std::vector<Load>& loads) {
  const Load& load = *miss.load;
  if (!load.alone || load.input.was_named() || miss.library().state != Library::State::not_found ||
      is_python_module(context, load.input))
    return false;
  if (load.input.binary->type() == FileType::elf)
    return miss.stage.run_time == nullptr && loads_in_a_program(load, loads);
  const std::string& name = miss.library().name;
  return (name.starts_with("@rpath/") || !name.contains('/')) &&
         std::ranges::any_of(loads, [&](const Load& other) {
           return is_same_name(load, other.input.path, name) && load.process->accepts(*other.input.binary);
         });
}

Miss describe_miss(Context& context, const Load& load, const Stage& stage, std::size_t index) {
  Miss miss{&load, stage, index};
  const Library& library = miss.library();
  if (library.state == Library::State::unloadable) {
    const Binary* refused = context.store.find(library.rejection->file.path).binary;
    for (const Copy& copy : losing_copies(context, load, index, miss.requester())) {
      if (!miss.hidden && copy.binary != refused)
        miss.hidden = describe_shadow(context, load, index, copy.file);
    }
  }
  miss.left_to_host = is_left_to_host(context, miss);
  const Binary* shell = context.store.find(context.files->locate("/bin/sh")).binary;
  miss.is_of_other_system = library.state == Library::State::not_found &&
                            traits_of(context.rules, library.name).system && shell != nullptr &&
                            shell->type() == load.input.binary->type() &&
                            shell->image().machine != load.input.binary->image().machine;
  // A copy of the driver that merely lies around is a stub or a compat library, and no cure.
  if (!traits_of(context.rules, library.name).driver) find_other_copies(context, miss);
  return miss;
}

}  // namespace

std::string run_path_to(const FileSystem& files, const Library& owner, const std::string& folder) {
  const bool is_mach_o = owner.binary->type() == FileType::macho;
  const bool follows_links = is_mach_o || owner.binary->image().kind == Image::Kind::program;
  std::string from =
      follows_links ? folder_of(files.real_path(owner.path())) : files.real_path(folder_of(owner.path()));
  const std::string to = files.real_path(folder);
  for (std::string origin = is_mach_o ? "@loader_path" : "$ORIGIN";
       !origin.ends_with("/../../..") && from != files.locate("/"); origin += "/..") {
    if (is_inside(to, from)) return origin + to.substr(from.size());
    from = folder_of(from);
  }
  return files.as_target_sees(folder);
}

std::vector<Miss> find_misses(Context& context, const std::vector<Load>& loads) {
  std::vector<Miss> misses;
  // Each miss once, but as a failure rather than as one that a host excuses.
  std::map<std::tuple<std::string, const Binary*, bool>, std::size_t> seen;
  const auto is_excused = [](const Miss& miss) { return miss.left_to_host || miss.left_to_program; };
  for (const Load& load : loads) {
    for (const Stage& stage : load.stages) {
      for (const std::size_t index : load.step(stage).closure) {
        const Library& library = load.library(index);
        if (!library.is_missing() || library.optional) continue;
        const Binary* requester = load.library(library.needed_by.value_or(load.root())).binary;
        const auto [known, is_new] =
            seen.try_emplace({library.name, requester, stage.run_time != nullptr}, misses.size());
        if (!is_new && !is_excused(misses[known->second])) continue;
        Miss miss = describe_miss(context, load, stage, index);
        miss.left_to_program = is_left_to_program(context, miss, loads);
        if (is_new) {
          misses.push_back(std::move(miss));
        } else if (!is_excused(miss)) {
          misses[known->second] = std::move(miss);
        }
      }
    }
  }
  return misses;
}

}  // namespace cudalink
