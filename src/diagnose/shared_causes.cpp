#include "shared_causes.hpp"

#include <algorithm>

namespace cudalink {

ReplaceableBuild replaceable_build_of(const Analysis& analysis, const std::string& file) {
  const auto load = std::ranges::find_if(analysis.loads, [&](const Load& each) {
    const auto is_the_file = [&](std::size_t index) { return each.shown(index) == file; };
    return (each.framework != nullptr || each.extension != nullptr) &&
           std::ranges::any_of(each.loaded(), is_the_file);
  });
  if (load == analysis.loads.end()) return {};
  if (load->extension == nullptr || framework_of_part(analysis.rules, file) != nullptr)
    return {load->framework};
  const KnownExtension* known = load->extension->row;
  if (known == nullptr || !known->released_with_framework) return {};
  return {load->framework, true};
}

}  // namespace cudalink
