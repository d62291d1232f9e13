// conda-meta's records of files and requirements. They are large, so only those of CUDA builds are read.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "cudalink/base/file_system.hpp"
#include "cudalink/base/package_name.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/python/packages.hpp"

namespace cudalink {

CondaRecord Packages::read(const CondaPackage& package) const {
  const auto json = nlohmann::json::parse(files_.read_text(package.record).value_or(""), nullptr, false);
  const auto texts_in = [&](const char* key) {
    Strings texts;
    if (!json.is_object() || !json.contains(key)) return texts;
    for (const auto& item : json[key]) {
      if (item.is_string()) texts.push_back(item.get<std::string>());
    }
    return texts;
  };
  CondaRecord record;
  const std::string prefix = folder_of(folder_of(package.record));
  for (const std::string& file : texts_in("files")) record.files.push_back(join_path(prefix, file));
  // "cudnn >=9.10.1.4,<10.0a0 BUILD"
  for (const std::string& line : texts_in("depends")) {
    const Strings words = split_items(line, " ");
    if (!words.empty()) record.requirements.push_back({words[0], words.size() > 1 ? words[1] : ""});
  }
  return record;
}

const std::map<std::string, const Distribution*>& Packages::conda_libraries() const {
  if (conda_libraries_) return *conda_libraries_;
  conda_libraries_.emplace();
  std::map<std::string, CondaRecord> builds;
  for (const CondaPackage& package : conda_packages_) {
    if (package.build.contains("cuda") || package.build.contains("gpu")) builds[package.name] = read(package);
  }
  const auto distribution_in = [&](const CondaRecord& record) -> const Distribution* {
    for (const std::string& file : record.files) {
      const auto owner = std::ranges::find_if(distributions_, [&](const Distribution& each) {
        return is_inside(file, each.info) ||
               file == fmt("{}/{}/__init__.py", folder_of(each.info), each.name);
      });
      if (owner != distributions_.end()) return &*owner;
    }
    return nullptr;
  };
  const auto add_libraries = [&](const CondaRecord& record, const Distribution* user) {
    for (const std::string& file : record.files) {
      const std::string folder = base_name(folder_of(file));
      if (is_native_name(file) && !file.contains("/site-packages/") && (folder == "lib" || folder == "bin"))
        conda_libraries_->try_emplace(file, user);
    }
  };
  for (const auto& [name, record] : builds) {
    const Distribution* user = distribution_in(record);
    if (user == nullptr) continue;
    add_libraries(record, user);
    // py-xgboost has libxgboost. Any other library has users of its own, and is reached through them.
    for (const Requirement& requirement : record.requirements) {
      const auto needed = builds.find(requirement.name);
      if (needed != builds.end() && requirement.name.starts_with("lib") &&
          (name.contains(requirement.name.substr(3)) || user->name.contains(requirement.name.substr(3))))
        add_libraries(needed->second, user);
    }
  }
  return *conda_libraries_;
}

}  // namespace cudalink
