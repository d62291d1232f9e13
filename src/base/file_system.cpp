#include "cudalink/base/file_system.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "cudalink/base/error.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

constexpr int most_symlinks = 40;  // as in Linux
constexpr std::size_t largest_text_file = 64 << 20;

FileStatus absent(int error) { return {.error = error}; }

class HostFileSystem : public FileSystem {
 public:
  FileStatus status(const std::string& path) const override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return absent(errno);
    using enum FileStatus::Type;
    return {.type = S_ISREG(status.st_mode)   ? file
                    : S_ISDIR(status.st_mode) ? folder
                                              : special,
            .id = {status.st_dev, status.st_ino},
            .size = static_cast<std::uint64_t>(status.st_size)};
  }

  SourcePointer open(const std::string& path) const override { return open_file(path); }

  std::vector<FolderEntry> list(const std::string& path) const override {
    std::vector<FolderEntry> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      using enum FileStatus::Type;
      std::error_code vanished;
      entries.push_back({entry->path().filename().string(), entry->is_symlink(vanished)        ? link
                                                            : entry->is_regular_file(vanished) ? file
                                                            : entry->is_directory(vanished)    ? folder
                                                                                               : special});
    }
    if (error) throw Error::unreadable(error.message());
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }

  std::string real_path(const std::string& path) const override {
    std::error_code error;
    const auto real = std::filesystem::canonical(path, error);
    return error ? path : real.string();
  }

  std::optional<std::string> read_text(const std::string& path) const override {
    const FileStatus found = HostFileSystem::status(path);
    if (found.type != FileStatus::Type::file || found.size > largest_text_file) return std::nullopt;
    std::ifstream file(path, std::ios::binary);
    if (!file) return std::nullopt;
    std::string text;
    for (char block[16384]; text.size() < largest_text_file && file.read(block, sizeof block).gcount() > 0;) {
      text.append(block, static_cast<std::size_t>(file.gcount()));
    }
    return text;
  }

  const std::string& root() const override {
    static const std::string none;
    return none;
  }
};

class RootedFileSystem final : public HostFileSystem {
 public:
  explicit RootedFileSystem(std::string root) : root_(std::move(root)) {}

  FileStatus status(const std::string& path) const override {
    const auto [real, error] = resolve(path);
    return error != 0 ? absent(error) : HostFileSystem::status(real);
  }
  SourcePointer open(const std::string& path) const override { return open_file(resolve_or_throw(path)); }
  std::vector<FolderEntry> list(const std::string& path) const override {
    return HostFileSystem::list(resolve_or_throw(path));
  }
  std::string real_path(const std::string& path) const override {
    const auto [real, error] = resolve(path);
    return error != 0 ? path : HostFileSystem::real_path(real);
  }
  std::optional<std::string> read_text(const std::string& path) const override {
    const auto [real, error] = resolve(path);
    return error != 0 ? std::nullopt : HostFileSystem::read_text(real);
  }
  const std::string& root() const override { return root_; }

 private:
  std::pair<std::string, int> resolve(const std::string& path) const {
    if (!is_inside(path, root_)) return {path, 0};
    Strings pending = split(path.substr(root_.size()), "/");
    std::ranges::reverse(pending);
    std::string real = root_;
    for (int links = 0; !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (name.empty() || name == ".") continue;
      if (name == "..") {
        if (real != root_) real = folder_of(real);
        continue;
      }
      const std::string next = join_path(real, name);
      struct stat status{};
      if (lstat(next.c_str(), &status) != 0) return {path, errno};
      if (!S_ISLNK(status.st_mode)) {
        if (!S_ISDIR(status.st_mode) && !pending.empty()) return {path, ENOTDIR};
        real = next;
        continue;
      }
      std::error_code error;
      const std::string target = std::filesystem::read_symlink(next, error).string();
      if (error) return {path, error.value()};
      if (++links > most_symlinks) return {path, ELOOP};
      if (target.starts_with('/')) real = root_;
      const Strings components = split(target, "/");
      pending.insert(pending.end(), components.rbegin(), components.rend());
    }
    return {real, 0};
  }

  std::string resolve_or_throw(const std::string& path) const {
    const auto [real, error] = resolve(path);
    if (error != 0) throw Error::from_errno(error);
    return real;
  }

  std::string root_;
};

}  // namespace

std::string FileSystem::locate(std::string_view written) const {
  // A container's first process starts in "/".
  return root().empty() ? absolute_path(written) : tidy_path(join_path(root(), written));
}

std::string FileSystem::as_target_sees(const std::string& path) const {
  if (root().empty() || !is_inside(path, root())) return path;
  return tidy_path("/" + path.substr(root().size()));
}

Strings FileSystem::names_in(const std::string& folder) const {
  Strings names;
  if (!is_folder(folder)) return names;
  try {
    for (FolderEntry& entry : list(folder)) names.push_back(std::move(entry.name));
  } catch (const Error&) {
    return {};
  }
  return names;
}

std::unique_ptr<FileSystem> host_file_system() { return std::make_unique<HostFileSystem>(); }

std::unique_ptr<FileSystem> rooted_file_system(const std::string& folder) {
  const HostFileSystem host;
  if (!host.is_folder(folder)) throw Error::of_option("--root", fmt(" {}: no such folder", folder));
  return std::make_unique<RootedFileSystem>(host.real_path(folder));
}

std::string absolute_path(std::string_view path) {
  if (path.starts_with('/')) return tidy_path(path);
  std::error_code deleted;
  return tidy_path(join_path(std::filesystem::current_path(deleted).string(), path));
}

}  // namespace cudalink
