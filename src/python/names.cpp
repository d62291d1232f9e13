// The names and versions of packages and their files.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/python/packages.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {
namespace {

constexpr std::string_view digits = "0123456789";

}  // namespace

std::optional<Version> release_in(std::string_view version) {
  const std::string_view numbers = version.substr(0, version.find_first_not_of(".0123456789"));
  return Version::parse(numbers.substr(0, numbers.find_last_not_of('.') + 1));
}

std::optional<Version> cuda_in(std::string_view text) {
  for (const std::string_view mark : {"cuda", "cu"}) {
    for (auto at = text.find(mark); at != std::string_view::npos; at = text.find(mark, at + 1)) {
      const std::string_view rest = text.substr(at + mark.size());
      const auto number = parse_int(rest.substr(0, rest.find_first_not_of(digits)));
      if (!number || *number < 10 || *number > 999) continue;
      // Two digits are a major version, but for those of CUDA 8.0 to 9.2.
      return *number < 80 ? Version::parse(std::to_string(*number)) : Version(*number / 10, *number % 10);
    }
  }
  return std::nullopt;
}

bool is_native_name(std::string_view name) {
  if (const auto at = name.rfind(".so."); at != std::string_view::npos)
    return name.find_first_not_of(".0123456789", at + 4) == std::string_view::npos;
  constexpr std::size_t longest_ending = 6;
  const std::string ending =
      lower_case(name.substr(std::min(name.rfind('.'), name.size()), longest_ending + 1));
  return ending == ".so" || ending == ".pyd" || ending == ".dll" || ending == ".dylib";
}

std::string bare_name(std::string_view file) {
  const std::string stem = library_stem(file);
  return stem.substr(0, stem.find('.'));
}

std::string variant_set_of(const std::string& path) {
  const auto without_numbers = [](const std::string& name) {
    Strings words = split_items(name, "_-");
    std::erase_if(words, [](const std::string& word) {
      return any_glob_matches({"cu[0-9]*", "cuda[0-9]*", "sm[0-9]*"}, word);
    });
    std::string rest = join(words, "_");
    std::erase_if(rest, [](char letter) { return digits.contains(letter); });
    return rest;
  };
  Strings parts = split(folder_of(path), "/");
  // Only a folder that has nothing but such a number for its name tells variants apart.
  std::erase_if(parts, [](const std::string& folder) {
    return any_glob_matches({"cu[0-9][0-9]", "cu[0-9][0-9][0-9]", "cuda[0-9][0-9]*", "sm[0-9_][0-9]*"},
                            folder);
  });
  parts.push_back(without_numbers(bare_name(path)));
  return join(parts, "/");
}

std::optional<std::string> other_python_of(std::string_view file, const PythonEnvironment& environment) {
  const Strings parts = split(base_name(file), ".");
  if (parts.size() != 3 || !environment.version) return std::nullopt;
  // "cpython-313t-x86_64-linux-gnu", "cpython-37m-darwin" or "cp313-win_amd64"
  const std::string tag = replace_all(parts[1], "cpython-", "cp");
  if (!glob_matches("cp[0-9][0-9]*-*", tag)) return std::nullopt;
  std::string python = replace_all(tag.substr(2, tag.find('-') - 2), "m", "").insert(1, ".");
  if ("python" + python == environment.library_folder_name()) return std::nullopt;
  return python;
}

}  // namespace cudalink
