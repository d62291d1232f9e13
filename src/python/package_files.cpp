// The packages themselves. Their folders are walked, since no record lists an editable or hand-copied module.

#include <algorithm>

#include <set>
#include "cudalink/base/error.hpp"
#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/python/packages.hpp"
#include "package_walk.hpp"

namespace cudalink {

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
  for (std::string inner = file; inner != folder_of(inner); inner = folder_of(inner)) {
    const std::string folder = folder_of(inner);
    const std::string name = base_name(folder);
    if (name == "site-packages" || name == "dist-packages" ||
        std::ranges::contains(path_.folders, folder, &ModuleFolder::folder))
      return inner;
  }
  std::string package = file;
  for (std::string inner = file; inner != folder_of(inner); inner = folder_of(inner)) {
    if (files_.is_file(join_path(folder_of(inner), "__init__.py"))) package = folder_of(inner);
  }
  return package;
}

Packages::Listing Packages::walk() const {
  Listing found;
  PackageWalk walk(files_, [&](const std::string& folder, const std::string& name) {
    if (is_native_name(name)) found.native_files.push_back(join_path(folder, name));
  });
  for (const ModuleFolder& entry : path_.folders) {
    if (entry.origin != ModuleFolder::Origin::standard_library) walk.walk(entry.folder, !entry.is_site());
  }
  for (const auto& [package, place] : path_.editable) {
    if (files_.is_folder(place)) walk.walk(place, false, 1);
    // For a module that is in no package, the place is its file without the ending.
    for (const std::string& name : files_.names_in(folder_of(place))) {
      if (is_native_name(name) && name.starts_with(base_name(place) + "."))
        found.native_files.push_back(join_path(folder_of(place), name));
    }
  }
  for (const std::string& folder : path_.editable_builds) walk.walk(folder, false, 1);
  found.closed_folders = std::move(walk.closed_folders);
  found.was_cut = walk.was_cut();
  return found;
}

void Packages::start_listing() const {
  if (!listing_ && !walk_.valid()) walk_ = std::async([this] { return walk(); });
}

bool Packages::is_listing() const {
  return walk_.valid() && walk_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
}

const Packages::Listing& Packages::listing() const {
  if (listing_) return *listing_;
  listing_ = walk_.valid() ? walk_.get() : walk();
  // A RECORD also leads to files in folders that no `import` could name.
  const std::set<std::string> walked(listing_->native_files.begin(), listing_->native_files.end());
  for (const auto& [file, owners] : claims()) {
    if (!walked.contains(file) && files_.is_file(file)) listing_->native_files.push_back(file);
  }
  return *listing_;
}

Strings Packages::roots_of(const Distribution& distribution) const {
  Strings roots = files_of(distribution).roots;
  if (distribution.source_folder.empty()) return roots;
  const auto add_if_its_own = [&](const std::string& folder) {
    if (owner_of(folder) == &distribution && files_.is_file(join_path(folder, "__init__.py")))
      add_once(roots, folder);
  };
  for (const auto& [package, place] : path_.editable) add_if_its_own(place);
  for (const ModuleFolder& entry : path_.folders) {
    if (entry.origin != ModuleFolder::Origin::path_file) continue;
    for (const std::string& name : files_.names_in(entry.folder))
      add_if_its_own(join_path(entry.folder, name));
  }
  return roots;
}

const PackageSource& Packages::source_of(const Distribution& distribution) const {
  const Strings roots = roots_of(distribution);
  return sources_.try_emplace(roots, files_, roots).first->second;
}

const PackageSource& Packages::source_around(const std::string& file) const {
  const Distribution* owner = owner_of(file);
  Strings roots = owner != nullptr ? roots_of(*owner) : Strings();
  const std::string package = package_of(file);
  if (roots.empty() || files_.is_file(join_path(package, "__init__.py"))) add_once(roots, package);
  return sources_.try_emplace(roots, files_, roots).first->second;
}

}  // namespace cudalink
