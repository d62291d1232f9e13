#include "cudalink/resolve/executable_stacks.hpp"

#include "cudalink/python/host.hpp"

namespace cudalink {

std::vector<ExecutableStack> find_executable_stacks(const Rules& rules, const Loads& loads) {
  std::vector<ExecutableStack> found;
  for (const Load& load : loads) {
    if (!load.alone || load.record().glibc < Version(2, 41)) continue;
    for (const std::size_t index : load.opening().closure) {
      const Library& library = load.library(index);
      if (!library.is_loaded() || !library.binary->image().executable_stack) continue;
      const bool is_always_opened = traits_of(rules, load.input.path).plug_in ||
                                    framework_of_part(rules, load.input.path) != nullptr ||
                                    is_host_module(rules, *load.input.binary);
      found.push_back({&load, index, is_always_opened});
    }
  }
  return found;
}

}  // namespace cudalink
