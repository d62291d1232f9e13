#include "registration.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/resolve/missing_libraries.hpp"

namespace cudalink {

bool is_standard_symbol(const std::string& symbol) {
  const std::string name = demangle(symbol);
  return name.substr(0, name.find_first_of("(<")).contains("std::") || name.starts_with("__gnu_cxx::") ||
         name.starts_with("operator ");
}

bool is_symbol_of_core(const Rules& rules, const Load& load, std::size_t core, const std::string& symbol) {
  const auto defines = [&](std::size_t index) {
    const Library& library = load.library(index);
    if (!library.is_loaded() || !library.binary->contents().symbols().defines(symbol)) return false;
    const LibraryTraits& traits = traits_of(rules, library.name);
    return !traits.system && !traits.nvidia;
  };
  return !is_standard_symbol(symbol) && std::ranges::any_of(load.record().reachable_from(core), defines);
}

bool is_opened_by_design(const Rules& rules, const Load& load, std::size_t core, const std::string& backend) {
  const std::string name = base_name(backend);
  const auto opens_it = [&](std::size_t index) {
    const Binary& binary = *load.library(index).binary;
    // The name may be put together at run time, from "libx_%s.so".
    const std::string prefix = name.substr(0, name.rfind('_') + 1);
    return binary.contents().symbols().has_import("dlopen") &&
           (binary.contents().find_string(name.substr(0, name.find('.'))) ||
            (!prefix.empty() &&
             (binary.contents().find_string(prefix + "%s") || binary.contents().find_string(prefix + '\0'))));
  };
  return traits_of(rules, backend).plug_in || opens_it(core) || opens_it(load.root());
}

std::string run_path_needed(Context& context, const Load& load, std::size_t owner, const std::string& path) {
  const Binary* wanted = context.store.find(path).binary;
  const bool has_own_name = wanted != nullptr && !wanted->image().soname.empty();
  for (const Candidate& candidate :
       load.process->candidates(has_own_name ? wanted->image().soname : base_name(path), owner)) {
    if (context.store.find(candidate.path).binary == wanted) return "";
  }
  return run_path_to(context, load.library(owner), folder_of(path));
}

}  // namespace cudalink
