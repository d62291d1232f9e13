// The packages themselves. Their folders are walked, since no record lists an editable or hand-copied module.

#include <algorithm>

#include "cudalink/base/error.hpp"
#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/python/packages.hpp"

namespace cudalink {
namespace {

// An editable install can have a data set beside its code.
constexpr std::size_t most_entries = 2'000'000;
constexpr int deepest_package = 12;

bool may_hold_code(const std::string& name) {
  return name != "__pycache__" && name != "include" && name != "node_modules" && !name.starts_with('.') &&
         !name.starts_with('~') && !name.contains('-');
}

class PackageWalk {
 public:
  using Visit = std::function<void(const std::string& folder, const std::string& name)>;

  PackageWalk(const FileSystem& files, Visit visit) : files_(files), visit_(std::move(visit)) {}

  // With `only_packages`, a folder at the top counts only if it has an __init__.py.
  void walk(const std::string& folder, bool only_packages, int depth = 0) {
    std::vector<FolderEntry> entries;
    try {
      entries = files_.list(folder);
    } catch (const Error&) {
      // Python passes over a folder that it cannot read, too.
      return;
    }
    entries_ += entries.size();
    for (const auto& [name, type] : entries) {
      // Only a link at the top is followed: a whole package may be linked in, and deeper ones could loop.
      const bool is_folder =
          type == FileStatus::Type::folder ||
          (type == FileStatus::Type::link && depth == 0 && files_.is_folder(join_path(folder, name)));
      if (!is_folder) {
        visit_(folder, name);
      } else if (may_hold_code(name) && depth < deepest_package && !was_cut() &&
                 (!only_packages || files_.is_file(fmt("{}/{}/__init__.py", folder, name)))) {
        walk(join_path(folder, name), false, depth + 1);
      }
    }
  }

  bool was_cut() const { return entries_ > most_entries; }

 private:
  const FileSystem& files_;
  Visit visit_;
  std::size_t entries_ = 0;
};

}  // namespace

std::vector<PackageCopy> Packages::copies_of(const std::string& package) const {
  std::vector<PackageCopy> copies;
  const auto add = [&](const std::string& folder, ModuleFolder::Origin origin) {
    // Without __init__.py it is what an uninstall left behind, and loses to any real package.
    if (files_.is_file(join_path(folder, "__init__.py")) &&
        std::ranges::none_of(copies, [&](const PackageCopy& copy) {
          return files_.status(copy.folder).id == files_.status(folder).id;
        }))
      copies.push_back({folder, origin});
  };
  for (const auto& [folder, origin] : path_.folders) add(join_path(folder, package), origin);
  if (const auto editable = path_.editable.find(package); editable != path_.editable.end())
    add(editable->second, ModuleFolder::Origin::path_file);
  return copies;
}

std::string Packages::package_of(const std::string& file) const {
  std::string package = file;
  for (std::string inner = file; inner != folder_of(inner); inner = folder_of(inner)) {
    const std::string folder = folder_of(inner);
    const std::string name = base_name(folder);
    if (name == "site-packages" || name == "dist-packages" ||
        std::ranges::contains(path_.folders, folder, &ModuleFolder::folder))
      return inner;
    if (files_.is_file(join_path(folder, "__init__.py"))) package = folder;
  }
  return package;
}

const Strings& Packages::native_files() const {
  if (native_files_) return *native_files_;
  native_files_.emplace();
  PackageWalk walk(files_, [&](const std::string& folder, const std::string& name) {
    if (is_native_name(name)) native_files_->push_back(join_path(folder, name));
  });
  for (const ModuleFolder& entry : path_.folders) {
    if (entry.origin != ModuleFolder::Origin::standard_library) walk.walk(entry.folder, !entry.is_site());
  }
  for (const auto& [package, folder] : path_.editable) walk.walk(folder, false, 1);
  walk_was_cut_ = walk.was_cut();
  return *native_files_;
}

bool imports_only_on_demand(const FileSystem& files, const std::string& package_folder,
                            const std::string& module) {
  bool on_demand = false;
  bool always = false;
  PackageWalk(files, [&](const std::string& folder, const std::string& name) {
    if (always || !name.ends_with(".py")) return;
    const std::string source = files.read_text(join_path(folder, name)).value_or("");
    if (!source.contains(module)) return;
    const bool opens_package = name == "__init__.py" && folder == package_folder;
    for (const std::string& line : split(source, "\n")) {
      const Strings words = split_items(line, " \t\r.,()");
      if (words.empty() || (words.front() != "import" && words.front() != "from") || !contains(words, module))
        continue;
      const bool is_indented = line.starts_with(' ') || line.starts_with('\t');
      (is_indented && !opens_package ? on_demand : always) = true;
    }
  }).walk(package_folder, false, 1);
  return on_demand && !always;
}

bool Packages::source_mentions(const std::string& package_folder, const Strings& words) const {
  const auto [known, is_new] = mentions_.try_emplace({package_folder, words}, false);
  if (!is_new) return known->second;
  bool& found = known->second;
  PackageWalk(files_, [&](const std::string& folder, const std::string& name) {
    if (found || !name.ends_with(".py")) return;
    const std::string source = files_.read_text(join_path(folder, name)).value_or("");
    found = std::ranges::any_of(words, [&](const std::string& word) { return source.contains(word); });
  }).walk(package_folder, false, 1);
  return found;
}

}  // namespace cudalink
