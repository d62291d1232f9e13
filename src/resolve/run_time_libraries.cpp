// Opens the libraries of the dlopen table as their openers would.

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/resolve/simulate.hpp"

namespace cudalink {
namespace {

// The row's names with their placeholders filled in. None if this release of the opener does not use the row.
Strings names_to_try(const Context& context, const RunTimeLibrary& row, const Library& opener) {
  const auto mention = row.mention.empty() ? "" : opener.binary->contents().find_string(row.mention);
  if (!mention) return {};
  const auto major = library_version(opener.binary->image().soname);
  const auto version = library_version(context.files->real_path(opener.path()));
  Strings names;
  for (std::string name : row.names) {
    if (version) name = replace_all(name, "{version}", version->text());
    if (major) name = replace_all(name, "{major}", std::to_string(major->major_part()));
    name = replace_all(name, "{mention}", *mention);
    if (!name.contains('{')) add_once(names, name);
  }
  return names;
}

}  // namespace

void open_run_time_library(Context& context, Load& load, const RunTimeLibrary& row, std::size_t opener) {
  const Strings names = names_to_try(context, row, load.library(opener));
  if (names.empty()) return;
  for (const std::string& name : row.after)
    load.process->open(name, {.caller = opener, .global = true, .bind_now = false});
  Stage stage{.run_time = &row, .opener = opener};
  for (const std::string& name : names) {
    stage.step = load.process->open(name, {.caller = opener, .bind_now = false});
    if (load.library(load.step(stage).root).state != Library::State::not_found)
      return load.stages.push_back(stage);
  }
  if (!row.optional) load.stages.push_back(stage);
}

void open_run_time_libraries(Context& context, Load& load) {
  if (load.input.binary->type() != FileType::elf) return;
  std::vector<std::size_t> loaded = load.loaded();
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    const std::size_t stages_before = load.stages.size();
    const std::string stem = library_stem(load.library(loaded[i]).name);
    for (const RunTimeLibrary& row : context.rules.all<RunTimeLibrary>()) {
      if (any_glob_matches(row.openers, stem)) open_run_time_library(context, load, row, loaded[i]);
    }
    if (load.stages.size() != stages_before) loaded = load.loaded();
  }
}

}  // namespace cudalink
