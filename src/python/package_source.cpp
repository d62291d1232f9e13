#include "cudalink/python/package_source.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/python/source_text.hpp"
#include "package_walk.hpp"

namespace cudalink {
namespace {

// Follows a package's imports from file to file, as far as they are unconditional.
class ImportChain {
 public:
  ImportChain(const FileSystem& files, const Strings& roots) : files_(files) {
    for (const std::string& root : roots) {
      const std::string place = root.ends_with(".py") ? root.substr(0, root.size() - 3) : root;
      const std::size_t site = place.rfind("-packages/");
      const std::string below =
          site == std::string::npos ? base_name(place) : place.substr(place.find('/', site) + 1);
      places_.emplace(replace_all(below, "/", "."), place);
    }
  }

  std::set<std::string> follow() {
    for (const auto& [name, place] : places_) add(name);
    while (!pending_.empty()) {
      const std::string name = std::move(pending_.back());
      pending_.pop_back();
      read(name);
    }
    return std::move(imported_);
  }

 private:
  // Importing a.b.c imports a and a.b first.
  void add(std::string name) {
    while (!name.empty() && imported_.insert(name).second) {
      pending_.push_back(name);
      name = parent_of(name);
    }
  }

  static std::string parent_of(const std::string& name) {
    return name.contains('.') ? name.substr(0, name.rfind('.')) : "";
  }

  void read(const std::string& name) {
    for (const auto& [root, place] : places_) {
      if (name != root && !name.starts_with(root + ".")) continue;
      const std::string path = place + replace_all(name.substr(root.size()), ".", "/");
      if (const auto source = files_.read_text(path + "/__init__.py")) return read_statements(*source, name);
      if (const auto source = files_.read_text(path + ".py"))
        return read_statements(*source, parent_of(name));
    }
  }

  void read_statements(const std::string& source, const std::string& package) {
    for (const std::string& statement : top_level_statements(source)) {
      if (statement.starts_with("import ")) {
        for (const std::string& item : split_items(statement.substr(7), ",")) add(first_word(item));
      } else if (const std::size_t keyword = statement.find(" import");
                 statement.starts_with("from ") && keyword != std::string::npos) {
        const std::string module = absolute(std::string(trim(statement.substr(4, keyword - 4))), package);
        add(module);
        for (const std::string& item : split_items(statement.substr(keyword + 7), ",()"))
          add(module + "." + first_word(item));
      }
    }
  }

  static std::string first_word(const std::string& text) {
    return text.substr(0, text.find_first_of(" \t;"));
  }

  // "..a" in the package x.y is x.a.
  static std::string absolute(const std::string& name, std::string package) {
    const std::size_t dots = std::min(name.find_first_not_of('.'), name.size());
    if (dots == 0) return name;
    for (std::size_t up = 1; up < dots; ++up) package = parent_of(package);
    return dots == name.size() ? package : package + "." + name.substr(dots);
  }

  const FileSystem& files_;
  std::map<std::string, std::string> places_;  // by dotted name
  std::set<std::string> imported_;
  Strings pending_;
};

}  // namespace

const Strings& PackageSource::python_files() const {
  if (python_files_) return *python_files_;
  python_files_.emplace();
  PackageWalk walk(files_, [&](const std::string& folder, const std::string& name) {
    if (name.ends_with(".py")) python_files_->push_back(join_path(folder, name));
  });
  for (const std::string& root : roots_) {
    if (root.ends_with(".py")) {
      python_files_->push_back(root);
    } else {
      walk.walk(root, false, 1);
    }
  }
  std::ranges::stable_sort(*python_files_, {},
                           [](const std::string& path) { return std::ranges::count(path, '/'); });
  return *python_files_;
}

bool PackageSource::mentions(const Strings& words) const {
  const auto [known, is_new] = mentions_.try_emplace(words, false);
  if (!is_new) return known->second;
  return known->second = std::ranges::any_of(python_files(), [&](const std::string& path) {
           const std::string source = files_.read_text(path).value_or("");
           return std::ranges::any_of(words, [&](const std::string& word) { return source.contains(word); });
         });
}

bool PackageSource::opens_libraries() const {
  return mentions({"CDLL(", "LoadLibrary", "load_library(", "add_dll_directory(", "load_nvidia_dynamic_lib"});
}

const std::set<std::string>& PackageSource::always_imports() const {
  if (!always_) always_ = ImportChain(files_, roots_).follow();
  return *always_;
}

bool PackageSource::always_imports_file(const std::string& path) const {
  const std::string module = split(base_name(path), ".").front();
  const std::string dotted = "." + replace_all(join_path(folder_of(path), module), "/", ".");
  return std::ranges::any_of(always_imports(), [&](const std::string& name) {
    return name.ends_with(module) && dotted.ends_with("." + name);
  });
}

bool PackageSource::imports_only_on_demand(const std::string& module) const {
  bool on_demand = false;
  for (const std::string& path : python_files()) {
    const std::string source = files_.read_text(path).value_or("");
    if (!source.contains(module)) continue;
    const bool opens_package = base_name(path) == "__init__.py" && contains(roots_, folder_of(path));
    for (const std::string& line : split(source, "\n")) {
      const Strings words = split_items(line, " \t\r.,()");
      if (words.empty() || (words.front() != "import" && words.front() != "from") || !contains(words, module))
        continue;
      const bool is_indented = line.starts_with(' ') || line.starts_with('\t');
      if (!is_indented || opens_package) return false;
      on_demand = true;
    }
  }
  return on_demand;
}

}  // namespace cudalink
