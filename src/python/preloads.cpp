// Many packages open libraries from Python code before the module that needs them. The files cannot tell
// which ones. So if a package's code opens any library at all, we assume that it opens each one that its
// module lacks, provided that the package ships that library or mentions the package that does.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "import_steps.hpp"

namespace cudalink {
namespace {

constexpr int deepest_preload = 8;

class Preloader {
 public:
  Preloader(const PythonHost& host, Imports& imports, const std::string& path, bool any_will_do)
      : host_(host), imports_(imports), package_(host.packages.package_of(path)), any_will_do_(any_will_do) {}

  void prepare(const std::string& path, int depth) {
    if (depth == deepest_preload || !(any_will_do_ || opens_libraries())) return;
    supply_libraries(path, depth);
    if (mentions({"RTLD_GLOBAL"})) supply_symbols(path, depth);
  }

 private:
  void supply_libraries(const std::string& path, int depth) {
    Imports trial = imports_.clone();
    for (const std::size_t index : trial.open(path).closure) {
      const Library& library = trial.process->record().libraries[index];
      if (library.state != Library::State::not_found || library.optional) continue;
      if (const std::string copy = shipped_copy(library.name, path); !copy.empty())
        preload(copy, false, depth);
    }
  }

  void supply_symbols(const std::string& path, int depth) {
    Imports trial = imports_.clone();
    const LoadStep& step = trial.open(path);
    if (!step.found_all || step.missing_symbols.empty()) return;
    for (const std::string& file : host_.packages.native_files()) {
      const Binary* binary =
          is_inside(file, package_) && file != path ? host_.context.store.find(file).binary : nullptr;
      const auto defines = [&](const MissingSymbol& missing) {
        return binary->contents().symbols().satisfies(*missing.import);
      };
      if (binary != nullptr && std::ranges::any_of(step.missing_symbols, defines)) preload(file, true, depth);
    }
  }

  bool mentions(const Strings& words) const { return host_.packages.source_mentions(package_, words); }

  bool opens_libraries() const {
    return mentions(
        {"CDLL(", "LoadLibrary", "load_library(", "add_dll_directory(", "load_nvidia_dynamic_lib"});
  }

  void preload(const std::string& path, bool global, int depth) {
    if (contains(tried_, path)) return;
    tried_.push_back(path);
    prepare(path, depth + 1);
    imports_.preload(path, global);
  }

  std::string shipped_copy(const std::string& name, const std::string& user) const {
    const Rules& rules = host_.context.rules;
    if (traits_of(rules, name).driver || framework_of_part(rules, name) != nullptr) return "";
    const std::string file_name = base_name(name);
    for (const std::string& folder : {folder_of(user), package_ + "/lib"}) {
      if (host_.context.files->is_file(join_path(folder, file_name))) return join_path(folder, file_name);
    }
    std::string elsewhere;
    const std::string ending = "/" + lower_case(file_name);
    for (const std::string& file : host_.packages.native_files()) {
      if (!lower_case(file).ends_with(ending)) continue;
      if (is_inside(file, package_)) return file;
      if (elsewhere.empty() && (any_will_do_ || mentions({base_name(host_.packages.package_of(file))})))
        elsewhere = file;
    }
    return elsewhere;
  }

  const PythonHost& host_;
  Imports& imports_;
  std::string package_;
  bool any_will_do_;
  Strings tried_;
};

}  // namespace

void preload_for(const PythonHost& host, Imports& imports, const std::string& path, bool any_will_do) {
  Preloader(host, imports, path, any_will_do).prepare(path, 0);
}

}  // namespace cudalink
