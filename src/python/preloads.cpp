// Many packages open libraries from Python code before the module that needs them. The files cannot tell
// which ones. So if a package's code opens any library at all, we assume that it opens each one that its
// module lacks, provided that the package ships that library, or requires or mentions the package that does.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "import_steps.hpp"

namespace cudalink {
namespace {

constexpr int deepest_preload = 8;

// The packages from which one package may take libraries.
class Suppliers {
 public:
  Suppliers(const PythonHost& host, const std::string& file)
      : packages_(host.packages),
        folder_(packages_.package_of(file)),
        owner_(packages_.owner_of(file)),
        source_(packages_.source_around(file)) {}

  const std::string& folder() const { return folder_; }
  const PackageSource& source() const { return source_; }

  bool ships(const std::string& library) const {
    const Distribution* other = packages_.owner_of(library);
    return other != nullptr && owner_ != nullptr ? other == owner_ : is_inside(library, folder_);
  }

  bool requires_owner_of(const std::string& library) {
    if (owner_ == nullptr) return false;
    if (!required_) required_ = find_required();
    return std::ranges::contains(*required_, packages_.owner_of(library));
  }

  bool mentions_package_of(const std::string& library) const {
    return source_.mentions({base_name(packages_.package_of(library))});
  }

 private:
  // With those of an extra, if they are installed and the code imports them.
  std::vector<const Distribution*> find_required() const {
    std::vector<const Distribution*> required = packages_.all_required_by(*owner_);
    for (const Requirement& requirement : packages_.declared_requirements(*owner_)) {
      const Distribution* other = packages_.named(requirement.name);
      if (other == nullptr || other == owner_ || !cuda_in(other->name) || is_cuda_wheel(other->name) ||
          std::ranges::contains(required, other))
        continue;
      const Strings& roots = packages_.files_of(*other).roots;
      if (roots.empty() || !source_.mentions({"import " + base_name(roots.front())})) continue;
      required.push_back(other);
      std::ranges::copy(packages_.all_required_by(*other), std::back_inserter(required));
    }
    return required;
  }

  const Packages& packages_;
  std::string folder_;
  const Distribution* owner_;
  const PackageSource& source_;
  std::optional<std::vector<const Distribution*>> required_;
};

// The installed files of that name. A name without a version also stands for those with one.
Strings installed_as(const Packages& packages, const std::string& name, bool with_any_version) {
  const std::string wanted = lower_case(base_name(name));
  Strings files;
  for (const std::string& file : packages.native_files()) {
    if (!with_any_version && (file.size() <= wanted.size() || file[file.size() - wanted.size() - 1] != '/'))
      continue;
    const std::string_view own = std::string_view(file).substr(file.rfind('/') + 1);
    const bool has_its_length = own.size() == wanted.size() ||
                                (with_any_version && own.size() > wanted.size() && own[wanted.size()] == '.');
    if (has_its_length && lower_case(own.substr(0, wanted.size())) == wanted) files.push_back(file);
  }
  return files;
}

class Preloader {
 public:
  Preloader(const PythonHost& host, Imports& imports, const std::string& path, bool any_will_do)
      : host_(host), imports_(imports), suppliers_(host, path), any_will_do_(any_will_do) {}

  void prepare(const std::string& path, int depth) {
    if (depth == deepest_preload) return;
    supply_libraries(path, depth);
    supply_symbols(path, depth);
  }

 private:
  void supply_libraries(const std::string& path, int depth) {
    Imports trial = imports_.clone();
    for (const std::size_t index : trial.open(path).closure) {
      const Library& library = trial.process->record().libraries[index];
      if (library.state != Library::State::not_found || library.optional) continue;
      if (const std::string copy = shipped_copy(library.name, path, depth); !copy.empty())
        preload(copy, false, depth, library.name);
    }
  }

  // The package's import has run another of its modules by then, which may have opened libraries for all.
  bool comes_after_native_opener(const std::string& path) const {
    const PackageSource& source = suppliers_.source();
    if (!is_tagged_module(path) || source.always_imports_file(path)) return false;
    return std::ranges::any_of(host_.packages.native_files(), [&](const std::string& file) {
      if (!is_tagged_module(file) || !suppliers_.ships(file) || !source.always_imports_file(file))
        return false;
      const Binary* module = host_.context.store.find(file).binary;
      return module != nullptr && !module->problem() && module->contents().symbols().has_import("dlopen");
    });
  }

  void supply_symbols(const std::string& path, int depth) {
    Imports trial = imports_.clone();
    const LoadStep& step = trial.open(path);
    if (!step.found_all || step.missing_symbols.empty()) return;
    const PackageSource& source = suppliers_.source();
    const bool python_opens = (any_will_do_ || source.opens_libraries()) && source.mentions({"RTLD_GLOBAL"});
    if (!python_opens && !comes_after_native_opener(path)) return;
    for (const std::string& file : host_.packages.native_files()) {
      const Binary* binary =
          file != path && suppliers_.ships(file) ? host_.context.store.find(file).binary : nullptr;
      const auto defines = [&](const MissingSymbol& missing) {
        return binary->contents().symbols().satisfies(*missing.import);
      };
      if (binary != nullptr && std::ranges::any_of(step.missing_symbols, defines)) preload(file, true, depth);
    }
  }

  void preload(const std::string& path, bool global, int depth, const std::string& name = "") {
    if (contains(tried_, path)) return;
    tried_.push_back(path);
    prepare(path, depth + 1);
    if (imports_.preload(path, global) || name.empty()) return;
    const std::vector<LoadStep>& steps = imports_.process->record().steps;
    if (!steps.back().found_all) imports_.failed_preloads.push_back({name, {steps.size() - 1}});
  }

  // A package of libraries opens them when it is imported, and then its user need not.
  bool is_opened_by_its_package(const std::string& library) const {
    return suppliers_.mentions_package_of(library) && host_.packages.source_around(library).opens_libraries();
  }

  // Without a call of its own: the library's package opens it, or the code spells its name for native code.
  bool is_handed_on(const std::string& library) const {
    return suppliers_.source().mentions({base_name(library)}) ||
           host_.packages.source_around(library).opens_libraries();
  }

  // A wheel cannot hold the link libx.so.2, so its code opens libx.so.2.0.1.
  Strings shipped_with_soname(const std::string& name) const {
    Strings files = installed_as(host_.packages, name, true);
    std::erase_if(files, [&](const std::string& file) {
      const Binary* binary = suppliers_.ships(file) ? host_.context.store.find(file).binary : nullptr;
      return binary == nullptr || binary->problem() || binary->image().soname != name;
    });
    return files;
  }

  std::string shipped_copy(const std::string& name, const std::string& user, int depth) {
    const Rules& rules = host_.context.rules;
    if (traits_of(rules, name).driver || framework_of_part(rules, name) != nullptr) return "";
    Strings own;
    for (const std::string& folder : {folder_of(user), suppliers_.folder() + "/lib"}) {
      const std::string path = join_path(folder, base_name(name));
      if (host_.context.files->is_file(path)) own.push_back(path);
    }
    Strings others;
    if (own.empty()) {
      for (std::string& file : installed_as(host_.packages, name, false))
        (suppliers_.ships(file) ? own : others).push_back(std::move(file));
    }
    if (own.empty() && others.empty()) own = shipped_with_soname(name);
    if (own.empty() && others.empty()) return "";
    // Whoever preloads a library sees to what that needs, too.
    const bool opens = any_will_do_ || depth > 0 || suppliers_.source().opens_libraries();
    if (!own.empty()) return opens ? own.front() : "";
    for (const std::string& file : others) {
      if (suppliers_.requires_owner_of(file) && (opens || is_handed_on(file))) return file;
    }
    for (const std::string& file : others) {
      if (opens ? any_will_do_ || suppliers_.mentions_package_of(file) : is_opened_by_its_package(file))
        return file;
    }
    return "";
  }

  const PythonHost& host_;
  Imports& imports_;
  Suppliers suppliers_;
  bool any_will_do_;
  Strings tried_;
};

}  // namespace

void preload_for(const PythonHost& host, Imports& imports, const std::string& path, bool any_will_do) {
  Preloader(host, imports, path, any_will_do).prepare(path, 0);
}

std::string copy_found_by_package(const PythonHost& host, const std::string& user, const std::string& name) {
  Suppliers suppliers(host, user);
  const std::string stem = library_stem(name);
  // One of NVIDIA's own is there for other packages, which see to what it opens.
  const bool any_will_do = traits_of(host.context.rules, user).nvidia && suppliers.ships(user) &&
                           base_name(suppliers.folder()) == "nvidia";
  for (const std::string& file : installed_as(host.packages, name, name.ends_with(".so"))) {
    if (any_will_do || suppliers.ships(file) || suppliers.requires_owner_of(file)) return file;
    if (base_name(file) == name && suppliers.source().opens_libraries() &&
        suppliers.source().mentions({stem}) && suppliers.mentions_package_of(file))
      return file;
  }
  const auto major_of = [](const std::string& file) {
    return library_version(file).value_or(Version()).major_part();
  };
  for (const std::string& file : host.packages.native_files()) {
    if (file.contains("/lib" + stem + "-") && unhashed_stem(file) == stem && suppliers.ships(file) &&
        (major_of(name) == 0 || major_of(name) == major_of(file)))
      return file;
  }
  return "";
}

}  // namespace cudalink
