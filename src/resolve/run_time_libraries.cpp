// Opens the libraries that no dependency names, as their openers would: those of the dlopen table, and those
// whose names a file holds among its strings.

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/resolve/library_names.hpp"
#include "cudalink/resolve/simulate.hpp"

namespace cudalink {
namespace {

// The row's names with their placeholders filled in. None if this release of the opener does not use the row.
Strings names_to_try(const Context& context, const RunTimeLibrary& row, const Library& opener) {
  const auto mention = row.mention.empty() ? "" : opener.binary->contents().find_string(row.mention);
  if (!mention) return {};
  const auto major = library_version(opener.binary->image().soname);
  const auto version = library_version(context.real_path(opener.path()));
  Strings names;
  for (std::string name : row.names) {
    if (version) name = replace_all(name, "{version}", version->text());
    if (major) name = replace_all(name, "{major}", std::to_string(major->major_part()));
    name = replace_all(name, "{mention}", *mention);
    if (!name.contains('{')) add_once(names, name);
  }
  return names;
}

// Where a package ships or requires the library, its code is taken to point the opener to it.
std::string copy_in_packages(const Load& load, const Strings& names, std::size_t opener) {
  if (load.extension == nullptr) return "";
  for (const std::string& name : names) {
    if (name.contains('/')) continue;
    std::string copy = copy_found_by_package(*load.extension->host, load.library(opener).path(), name);
    if (!copy.empty()) return copy;
  }
  return "";
}

// The step that finds the library, or else the one for its first name.
std::size_t open_any(Load& load, const Strings& names, std::size_t opener) {
  std::optional<std::size_t> first;
  for (const std::string& name : names) {
    const std::size_t step = load.process->open(name, {.caller = opener, .bind_now = false});
    if (load.library(load.record().steps[step].root).state != Library::State::not_found) return step;
    if (!first) first = step;
  }
  const std::string copy = copy_in_packages(load, names, opener);
  return copy.empty() ? *first
                      : load.process->open(copy, {.caller = opener, .bind_now = false, .located = true});
}

// What NVIDIA's libraries and the frameworks open is in the tables, and their strings name much else.
bool may_name_its_libraries(const Context& context, const Load& load, std::size_t index) {
  const Library& library = load.library(index);
  const bool uses_cuda = library.binary->has_fatbins() ||
                         (index == load.root() && links_nvidia_library(context.rules, *library.binary));
  if (!uses_cuda || traits_of(context.rules, library.path()).nvidia ||
      framework_of_part(context.rules, library.name) != nullptr)
    return false;
  if (load.extension == nullptr) return load.framework == nullptr;
  const PythonHost& host = *load.extension->host;
  return host.framework_holding(library.path()) == nullptr && !host.is_nvidias(library.path());
}

void open_libraries_named_by(Context& context, Load& load, std::size_t opener) {
  const Binary& binary = *load.library(opener).binary;
  for (const auto& [stem, names] : nvidia_libraries_named(context.rules, binary)) {
    const auto is_linked = [&](std::size_t index) { return unhashed_stem(load.library(index).name) == stem; };
    // A runtime that is linked in has the names of the driver and its tools.
    if (traits_of(context.rules, stem).driver || stem.starts_with("cudart") ||
        std::ranges::any_of(load.opening().closure, is_linked))
      continue;
    const Product* product = product_of(context.rules, stem);
    const bool is_vital = product != nullptr && !product->first_call.empty() &&
                          (binary.has_fatbins() || library_version(names.front()));
    const auto row = std::make_shared<const RunTimeLibrary>(
        RunTimeLibrary{.name = product != nullptr ? product->name : stem,
                       .names = names,
                       .is_doubtful = !binary.has_fatbins()});
    const Stage stage{open_any(load, names, opener), row.get(), opener};
    if (is_vital || load.step(stage).succeeded()) {
      load.named_libraries.push_back(row);
      load.stages.push_back(stage);
    } else {
      add_once(load.absent_names, names.front());
    }
  }
}

}  // namespace

void open_run_time_library(Context& context, Load& load, const RunTimeLibrary& row, std::size_t opener) {
  const Strings names = names_to_try(context, row, load.library(opener));
  if (names.empty()) return;
  for (const std::string& name : row.after)
    load.process->open(name, {.caller = opener, .global = true, .bind_now = false});
  Stage stage{open_any(load, names, opener), &row, opener};
  const auto is_found = [&] {
    return load.library(load.step(stage).root).state != Library::State::not_found;
  };
  // The table's last name is the usual one, and so the one to report.
  if (!is_found() && names.size() > 1) stage.step = load.record().steps.size() - 1;
  if (is_found() || !row.optional) load.stages.push_back(stage);
}

void open_run_time_libraries(Context& context, Load& load) {
  if (load.input.binary->type() != FileType::elf) return;
  if (load.opening().found_all) {
    for (const std::size_t index : std::vector(load.opening().closure)) {
      if (load.library(index).is_loaded() && may_name_its_libraries(context, load, index))
        open_libraries_named_by(context, load, index);
    }
  }
  std::vector<std::size_t> loaded = load.loaded();
  // An open that fails is undone, so the next one loads the same files again, and they would open the next.
  std::set<const Binary*> openers;
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    if (!openers.insert(load.library(loaded[i]).binary).second) continue;
    const std::size_t stages_before = load.stages.size();
    const std::string stem = unhashed_stem(load.library(loaded[i]).name);
    for (const RunTimeLibrary& row : context.rules.all<RunTimeLibrary>()) {
      if (any_glob_matches(row.openers, stem)) open_run_time_library(context, load, row, loaded[i]);
    }
    if (load.stages.size() != stages_before) loaded = load.loaded();
  }
}

}  // namespace cudalink
