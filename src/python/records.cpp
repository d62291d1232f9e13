// RECORD, in which an installer lists a distribution's files and their sizes.

#include <algorithm>
#include <charconv>
#include <ranges>

#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/python/packages.hpp"

namespace cudalink {
namespace {

struct RecordLine {
  std::string_view path;
  std::string_view size;
};

// A line is "path,hash,size", and only the path can hold a comma.
RecordLine split_record_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  const std::string_view size = line.substr(line.rfind(',') + 1);
  if (!line.starts_with('"')) return {line.substr(0, line.find(',')), size};
  return {line.substr(1, line.rfind('"') - 1), size};
}

std::optional<std::uint64_t> size_in(std::string_view text) {
  std::uint64_t size = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), size).ec != std::errc()) return std::nullopt;
  return size;
}

bool is_device_source(std::string_view path) {
  return path.ends_with(".cu") || path.ends_with(".ptx") || path.ends_with(".cubin") ||
         path.ends_with(".fatbin");
}

bool is_example(std::string_view path) { return path.contains("test") || path.contains("example"); }

// Paths are relative to site-packages.
using PythonFiles = std::vector<std::string_view>;

Strings outermost_packages(PythonFiles files) {
  constexpr std::string_view opener = "/__init__.py";
  std::erase_if(files, [&](std::string_view path) { return path.contains('/') && !path.ends_with(opener); });
  std::ranges::stable_sort(files, {}, &std::string_view::size);
  Strings roots;
  for (std::string_view path : files) {
    if (path.ends_with(opener)) path.remove_suffix(opener.size());
    if (std::ranges::none_of(roots, [&](const std::string& root) { return is_inside(path, root); }))
      roots.emplace_back(path);
  }
  return roots;
}

PythonFiles likeliest_to_open_cuda(PythonFiles files) {
  constexpr std::size_t most_files = 24;
  if (files.size() <= most_files) return files;
  std::erase_if(files, [](std::string_view path) {
    const bool opens_package = path.ends_with("__init__.py") && path.find('/') == path.rfind('/');
    const auto is_in_path = [&](const char* word) { return path.contains(word); };
    const auto words = {"cuda", "nvml", "nvrtc", "nvidia", "gpu"};
    return !opens_package && (std::ranges::none_of(words, is_in_path) || is_example(path));
  });
  std::ranges::stable_partition(files, [](std::string_view path) {
    return path.contains("driver") || path.contains("lib") || path.contains("load") ||
           path.contains("runtime");
  });
  files.resize(std::min(files.size(), most_files));
  return files;
}

RecordedFiles read_record(const FileSystem& files, const Distribution& distribution,
                          std::map<std::string, std::vector<Claim>>& claims) {
  const std::string site = folder_of(distribution.info);
  const auto located = [&](std::string_view path) {
    const std::string whole = join_path(site, path);
    return path.starts_with("..") ? fold_dots(whole) : whole;
  };
  std::string text = files.read_text(join_path(distribution.info, "RECORD")).value_or("");
  if (text.contains('\\')) std::ranges::replace(text, '\\', '/');
  RecordedFiles recorded;
  PythonFiles python;
  for (std::size_t from = 0; from < text.size();) {
    const std::size_t end = std::min(text.find('\n', from), text.size());
    const auto [path, size] = split_record_line(std::string_view(text).substr(from, end - from));
    from = end + 1;
    if (path.ends_with(".py")) {
      if (!path.starts_with("..")) python.push_back(path);
    } else if (is_device_source(path)) {
      if (recorded.device_source.empty() && !is_example(path)) recorded.device_source = located(path);
    } else if (is_native_name(path)) {
      std::vector<Claim>& others = claims[located(path)];
      if (!others.empty() && others.back().distribution == &distribution) continue;
      others.push_back({&distribution, size_in(size)});
      recorded.native.push_back(located(path));
    }
  }
  for (const std::string& root : outermost_packages(python)) recorded.roots.push_back(located(root));
  for (const std::string_view path : likeliest_to_open_cuda(python))
    recorded.likely_to_open_cuda.push_back(located(path));
  return recorded;
}

}  // namespace

const Packages::Records& Packages::records() const {
  if (records_) return *records_;
  records_.emplace();
  for (const Distribution& distribution : distributions_)
    records_->files[&distribution] = read_record(files_, distribution, records_->claims);
  return *records_;
}

const RecordedFiles& Packages::files_of(const Distribution& distribution) const {
  return records().files.at(&distribution);
}

const Distribution* Packages::owner_of(const std::string& file) const {
  const auto listed = claims().find(file);
  if (listed == claims().end()) {
    if (const auto library = conda_libraries().find(file); library != conda_libraries().end())
      return library->second;
    // A project's folder often holds its environment too.
    const auto holder = std::ranges::find_if(distributions_, [&](const Distribution& each) {
      return !each.source_folder.empty() && is_inside(file, each.source_folder) &&
             !is_inside(file, folder_of(each.info));
    });
    return holder == distributions_.end() ? nullptr : &*holder;
  }
  if (listed->second.size() == 1) return listed->second.front().distribution;
  std::vector<Claim> fitting = listed->second;
  std::erase_if(fitting,
                [size = files_.status(file).size](const Claim& claim) { return claim.size != size; });
  return fitting.size() == 1 ? fitting.front().distribution : nullptr;
}

}  // namespace cudalink
