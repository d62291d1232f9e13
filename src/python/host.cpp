#include <algorithm>
#include <cerrno>

#include "cudalink/base/path.hpp"
#include "cudalink/loader/foreign_system.hpp"
#include "import_steps.hpp"

namespace cudalink {
namespace {

// What an interpreter that is not here would define.
class InterpreterSymbols final : public SymbolTable {
 public:
  const std::vector<Import>& imports() const override { return none_; }
  bool satisfies(const Import& import) const override { return defines(import.name); }
  bool defines(std::string_view name) const override {
    return name.starts_with("Py") || name.starts_with("_Py");
  }
  void for_each_export(const std::function<void(std::string_view)>&) const override {}

 private:
  std::vector<Import> none_;
};

const Binary& imagine_interpreter(const PythonHost& host, const Binary& like) {
  const Image& model = like.image();
  Image image{.kind = Image::Kind::library,
              .machine = model.machine,
              .bits = model.bits,
              .byte_order = model.byte_order};
  image.has_sections = true;
  // Modules count on it, since every Python links it. On a system without it, that is no fault of theirs.
  if (like.type() == FileType::elf) image.dependencies = {{"libm.so.6", Dependency::Kind::auxiliary}};
  if (host.environment.kind == PythonEnvironment::Kind::conda) {
    image.rpath = "$ORIGIN/../lib";
    image.run_paths = {"@loader_path/../lib"};
  }
  return host.context.store.imagine(host.environment.launcher, like.type(), std::move(image),
                                    std::make_unique<InterpreterSymbols>());
}

// A framework whose __init__.py has gone, and whose records or native files have not.
std::optional<Framework> find_remains(const PythonHost& host, const PythonFramework& row) {
  for (const ModuleFolder& entry : host.packages.path().folders) {
    if (!entry.is_site()) continue;
    Framework remains{&host, &row, {{join_path(entry.folder, row.package), entry.origin}}};
    // Behind a folder that cannot be entered, nothing is known to have gone.
    if (host.context.files->status(join_path(remains.folder(), "__init__.py")).error == EACCES) continue;
    const auto is_in_it = [&](const std::string& path) { return is_inside(path, remains.folder()); };
    const auto is_left = [&](const std::string& pattern) {
      return std::ranges::any_of(host.files_named(pattern, remains), is_in_it);
    };
    const bool is_recorded =
        host.packages.find(row.distributions) != nullptr &&
        std::ranges::any_of(host.packages.claims(), [&](const auto& claim) { return is_in_it(claim.first); });
    if (!is_recorded && std::ranges::none_of(row.modules, is_left) &&
        std::ranges::none_of(row.global, is_left))
      continue;
    remains.lost_module = join_path(remains.folder(), "__init__.py");
    return remains;
  }
  return std::nullopt;
}

}  // namespace

const LoadStep& Imports::open(const std::string& path, bool global, bool bind_now) {
  stages.push_back({process->open(
      path, {.global = global, .bind_now = bind_now, .located = true, .dll_folders = dll_folders})});
  return process->record().steps.back();
}

bool Imports::preload(const std::string& path, bool global) {
  const bool loads = open(path, global).succeeded();
  if (!loads) stages.pop_back();
  return loads;
}

bool Imports::succeeded() const {
  return std::ranges::all_of(
      stages, [&](const Stage& stage) { return process->record().steps[stage.step].succeeded(); });
}

PythonHost::PythonHost(Context& context, Loader& loader, PythonEnvironment found)
    : Installation{.environment = std::move(found)},
      context(context),
      packages(*context.files, environment,
               find_module_path(*context.files, context.environment, environment),
               marker_values(context, environment)),
      loader_(loader) {
  installed = &packages;
  if (environment.windows) format = FileType::pe;
  for (const PythonFramework& row : context.rules.all<PythonFramework>()) {
    if (auto copies = packages.copies_of(row.package); !copies.empty())
      frameworks_.push_back({this, &row, std::move(copies)});
    else if (auto remains = find_remains(*this, row))
      frameworks_.push_back(std::move(*remains));
  }
}

Imports PythonHost::start(const Binary& like) {
  if (starts_.empty()) {
    format = like.type();
    cpu = lower_case(like.image().machine);
  }
  const auto [known, is_new] = starts_.try_emplace({like.type(), like.image().machine});
  Imports& imports = known->second;
  if (!is_new) return imports.clone();
  const Binary* program =
      environment.interpreter.empty() ? nullptr : context.store.find(environment.interpreter).binary;
  // In place of an interpreter there may be a script that starts one.
  if (program != nullptr && program->is_executable_format() && !program->problem()) {
    format = program->type();
    imports.process = loader_.start(environment.interpreter, *program);
    if (!imports.process->record().steps.front().succeeded()) failed_start_ = std::move(imports.process);
  }
  if (!imports.process)
    imports.process = loader_.start(environment.launcher, imagine_interpreter(*this, like));
  if (context.request.counts_on_driver) imports.process->count_on_driver();
  // conda's Python adds this folder itself. Naming any is what selects Python's order of search.
  if (format == FileType::pe) imports.dll_folders = {join_path(environment.prefix, "Library/bin")};
  return imports.clone();
}

const Framework& PythonHost::imported(const Framework& wanted) {
  Framework& framework = *std::ranges::find(frameworks_, wanted.row, &Framework::row);
  if (std::ranges::contains(imported_, &framework)) return framework;
  imported_.push_back(&framework);
  for (const Framework& other : frameworks_) {
    if (other.row->name == framework.row->after) framework.after = &imported(other);
  }
  read_framework(*this, framework);
  if (framework.module.empty()) return framework;
  if (framework.after != nullptr && framework.after->imports) {
    framework.imports = std::make_shared<Imports>(framework.after->imports->clone());
    if (framework.imports->succeeded()) framework.imports->stages.clear();
  } else {
    framework.imports = std::make_shared<Imports>(start(*context.store.find(framework.module).binary));
  }
  import_framework(*this, framework);
  framework.import_record = &framework.imports->process->record();
  framework.import_succeeds = framework.imports->succeeded();
  return framework;
}

const Framework* PythonHost::framework_holding(const std::string& file) const {
  const auto found = std::ranges::find_if(frameworks_, [&](const Framework& framework) {
    // CuPy has cupyx and cupy_backends beside it.
    const Distribution* owner = framework.distribution == nullptr ? nullptr : packages.owner_of(file);
    return is_inside(file, framework.folder()) || contains(framework.plug_ins, file) ||
           (owner != nullptr &&
            (owner == framework.distribution || any_glob_matches(framework.row->companions, owner->name)));
  });
  return found == frameworks_.end() ? nullptr : &*found;
}

const Framework* PythonHost::framework_linked_by(const Binary& binary) const {
  for (const Dependency& dependency : binary.image().dependencies) {
    for (const Framework& framework : frameworks_) {
      if (framework.has_part(context.rules, dependency.name)) return &framework;
    }
  }
  return nullptr;
}

const std::vector<RunTimeLibrary>& PythonHost::libraries_opened_by(const Framework& framework) {
  const auto [known, is_new] = opened_by_name_.try_emplace(&framework);
  if (!is_new) return known->second;
  for (const std::string& stem : framework.row->libraries) {
    const Strings names = cuda_library_names(context.rules, framework, stem);
    if (names.empty()) continue;
    RunTimeLibrary library{.name = framework.row->name + "'s GPU support", .names = names};
    // The copy that the framework tried shows what is really missing.
    for (const std::string& name : names) {
      if (const auto tried = framework.failed_preloads.find(name); tried != framework.failed_preloads.end())
        library.names.push_back(context.files->as_target_sees(tried->second));
    }
    known->second.push_back(std::move(library));
  }
  return known->second;
}

Strings PythonHost::site_folders() const {
  Strings own;
  Strings others;
  for (const ModuleFolder& entry : packages.path().folders) {
    if (entry.is_site()) (entry.origin == ModuleFolder::Origin::site ? own : others).push_back(entry.folder);
  }
  own.insert(own.end(), others.begin(), others.end());
  return own;
}

bool is_host_module(const Rules& rules, const Binary& binary) {
  return binary.image().kind == Image::Kind::library &&
         std::ranges::any_of(binary.contents().symbols().imports(), [&](const Import& import) {
           return import.name.starts_with("PyModule") && is_host_symbol(rules, import.name);
         });
}

ForeignSystem* PythonHost::windows() const {
  ForeignSystem& system = loader_.foreign_system();
  return format == FileType::pe && !system.windows_folder().empty() ? &system : nullptr;
}

}  // namespace cudalink
