// A package that opens CUDA with dlopen, or that was built without it, shows so only in its strings.
#include "text_signs.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/literals.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/resolve/gpu_packages.hpp"
#include "cudalink/resolve/library_names.hpp"

namespace cudalink {
namespace {

// Reading its symbols would take longer than its strings. dlopen moved from libdl into libc with glibc 2.34.
bool may_call_dlopen(const Image& image) {
  const auto is_new_glibc = [](const VersionNeed& need) { return need.version == "GLIBC_2.34"; };
  const auto has_dlopen = [](const Dependency& needed) {
    return needed.name.starts_with("libdl.") || needed.name.starts_with("libc.musl");
  };
  return std::ranges::any_of(image.version_needs, is_new_glibc) ||
         std::ranges::any_of(image.dependencies, has_dlopen);
}

struct TextSearch {
  std::string path;
  const Image* image = nullptr;
  Strings needles;
};

std::vector<TextSearch> searches_in(const PythonHost& host, const Strings& files) {
  std::vector<TextSearch> searches;
  std::uint64_t largest_size = 0;
  std::size_t largest = 0;
  for (const std::string& path : files) {
    const Binary* binary = host.context.store.find(path).binary;
    if (binary == nullptr || binary->problem() || !binary->is_executable_format()) continue;
    if (binary->size() > largest_size)
      std::tie(largest_size, largest) = std::pair(binary->size(), searches.size());
    searches.push_back(
        {path, &binary->image(), may_call_dlopen(binary->image()) ? library_name_needles() : Strings()});
  }
  if (!searches.empty())
    std::ranges::copy(Strings{"CUDA", "GPU"}, std::back_inserter(searches[largest].needles));
  std::erase_if(searches, [](const TextSearch& search) { return search.needles.empty(); });
  return searches;
}

TextSigns run_searches(const FileSystem& files, const std::vector<TextSearch>& searches) {
  constexpr std::size_t most_literals = 200;
  TextSigns signs;
  for (const auto& [path, image, needles] : searches) {
    Strings found;
    try {
      for_each_literal(*files.open(path), *image, needles, [&](std::string_view literal) {
        const bool names_library =
            literal.contains("lib") && literal.contains(".so") && !literal.contains(' ');
        if (found.size() < most_literals && (names_library || says_cuda_is_left_out(literal)))
          add_once(found, literal);
      });
    } catch (const Error&) {
      continue;  // its headers could be read a moment ago, so it is being replaced
    }
    if (!found.empty()) signs.literals[path] = std::move(found);
  }
  return signs;
}

}  // namespace

bool says_cuda_is_left_out(std::string_view literal) {
  if (!literal.contains("not ") && !literal.contains("Not ") && !literal.contains("without ")) return false;
  static const Strings phrases{
      "*not compiled with cuda*", "*not compiled with gpu*", "*not built with cuda*",
      "*not built with gpu*",     "*compiled without cuda*", "*compiled without gpu*",
      "*built without cuda*",     "*built without gpu*",     "*cuda*not enabled in this build*"};
  return any_glob_matches(phrases, lower_case(literal));
}

std::future<TextSigns> search_other_packages(const PythonHost& host, const Strings& extension_files) {
  std::set<const Distribution*> known;
  for (const std::string& path : extension_files) known.insert(host.packages.owner_of(path));
  std::vector<TextSearch> searches;
  for (const Distribution& distribution : host.packages.distributions()) {
    const Strings& files = host.packages.files_of(distribution).native;
    if (files.empty() || known.contains(&distribution) || host.is_nvidias(distribution) ||
        host.framework_holding(files.front()) != nullptr)
      continue;
    std::ranges::move(searches_in(host, files), std::back_inserter(searches));
  }
  return std::async(run_searches, std::cref(*host.context.files), std::move(searches));
}

}  // namespace cudalink
