// A wheel may lack a library on purpose, because a package that it requires installs it. This tells such a
// library from one that is really missing.

#include "cudalink/inputs/requirements.hpp"

#include <algorithm>

#include "cudalink/base/package_name.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {
namespace {

// "nvidia-cublas-cu12" gives "nvidia-cublas" and 12.
std::pair<std::string, std::optional<int>> split_cuda_suffix(const std::string& distribution) {
  const auto suffix = distribution.rfind("-cu");
  const auto major = suffix == std::string::npos ? std::nullopt : parse_int(distribution.substr(suffix + 3));
  return {major ? distribution.substr(0, suffix) : distribution, major};
}

// auditwheel and its like put a hash in the name of a library that they bundle, so no other package has it.
bool is_bundled(const std::string& stem) {
  const auto mark = stem.find_last_of("-.");
  return mark != std::string::npos && stem.size() - mark > 6 &&
         stem.find_first_not_of("0123456789abcdef", mark + 1) == std::string::npos;
}

std::string without_lib(const std::string& name) { return name.starts_with("lib") ? name.substr(3) : name; }

}  // namespace

WheelMetadata read_wheel_metadata(std::string_view text) {
  constexpr std::size_t most_requirements = 2000;
  WheelMetadata metadata;
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (const std::string& line : split(text, "\n")) {
    // The description follows the first empty line.
    if (line.empty() || line == "\r" || metadata.requirements.size() == most_requirements) break;
    const std::string field = lower_case(line.substr(0, line.find(':')));
    if (field.size() == line.size()) continue;
    const std::string_view value = trim(std::string_view(line).substr(field.size() + 1));
    const std::string name = normalised_name(value.substr(0, value.find_first_of(" \t([;<>=!~@")));
    if (field == "name") metadata.name = name;
    if (field == "requires-dist" && name != metadata.name) add_once(metadata.requirements, name);
  }
  return metadata;
}

bool distribution_supplies(const Rules& rules, const std::string& distribution, const std::string& library,
                           const Strings& searched_packages) {
  const std::string stem = library_stem(library);
  if (is_bundled(stem)) return false;
  const auto [name, cuda] = split_cuda_suffix(distribution);
  bool is_known = false;
  for (const Supplier& supplier : rules.all<Supplier>()) {
    if (!any_glob_matches(supplier.distributions, name)) continue;
    is_known = true;
    const auto version = library_version(library);
    const bool other_cuda = supplier.numbered_as_cuda && cuda && version && version->major_part() != *cuda;
    if (any_glob_matches(supplier.libraries, stem) && !other_cuda) return true;
  }
  const LibraryTraits& traits = traits_of(rules, library);
  if (is_known || traits.system || traits.driver) return false;
  // Such as libcudf-cu12, which holds nothing but libraries, and requires more of its kind.
  if (cuda && name.starts_with("lib")) return true;
  const auto is_namesake = [&](const std::string& other) {
    return without_lib(normalised_name(other)) == without_lib(name);
  };
  return is_namesake(stem) || std::ranges::any_of(searched_packages, is_namesake);
}

}  // namespace cudalink
