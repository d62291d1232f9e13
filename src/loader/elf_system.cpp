#include "cudalink/base/path.hpp"
#include "elf_process.hpp"

namespace cudalink {

const LdSoCache& ElfSystem::cache() {
  if (!cache_) cache_.emplace(files().read_text(files().locate("/etc/ld.so.cache")).value_or(""));
  return *cache_;
}

const GlibcBuild& ElfSystem::glibc(const std::string& interpreter, const Image& image) {
  const auto [build, is_new] = builds_.try_emplace(image.machine + interpreter);
  if (is_new) build->second = read_glibc_build(store, interpreter, image);
  return build->second;
}

const std::string& ElfSystem::without_dots(const std::string& path) {
  const auto [known, is_new] = without_dots_.try_emplace(path, path);
  if (const auto dots = is_new ? (path + "/").rfind("/../") : std::string::npos; dots != std::string::npos) {
    known->second = tidy_path(files().real_path(path.substr(0, dots + 3)) + path.substr(dots + 3));
  }
  return known->second;
}

const Strings& ElfSystem::with_subfolders(const std::string& folder, const GlibcBuild& build) {
  const auto [known, is_new] = subfolders_.try_emplace({&build, folder});
  if (is_new) {
    for (const std::string& subfolder : build.subfolders) {
      if (files().is_folder(join_path(folder, subfolder)))
        known->second.push_back(join_path(folder, subfolder));
    }
    known->second.push_back(folder);
  }
  return known->second;
}

}  // namespace cudalink
