// Sets of files of which a package opens only one.
#include <algorithm>
#include <map>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/resolve/unresolved_symbols.hpp"
#include "cudalink/tables/libraries.hpp"
#include "role_steps.hpp"

namespace cudalink {
namespace {

// The digits behind the framework's name: 24 in libaddon_torch24-cuda.so. Empty if there are none.
std::string release_in_name(const std::string& path, const Framework& framework) {
  const std::string name = bare_name(path);
  const std::size_t at = name.rfind(framework.row->package);
  if (at == std::string::npos) return "";
  const std::size_t start = at + framework.row->package.size();
  std::string digits = name.substr(start, name.find_first_not_of("0123456789_", start) - start);
  std::erase(digits, '_');
  return digits;
}

using Variants = std::vector<Load*>;

// 12 for cu12/libx.so and libx_cuda12.so, and 0 if its path in the package names no CUDA.
int cuda_named_by(const Load& load) {
  const std::string& path = load.input.path;
  const std::string tail = join_path(base_name(folder_of(path)), bare_name(path));
  return cuda_in(tail).value_or(Version()).major_part();
}

int cuda_of_frameworks(const PythonHost& host) {
  for (const Framework& framework : host.frameworks()) {
    if (framework.cuda) return framework.cuda->major_part();
  }
  return 0;
}

// Without a framework to go by, the oldest is taken, since it asks the least of the driver.
void keep_installed_cuda(const Variants& working) {
  std::set<int> named;
  for (const Load* load : working) named.insert(cuda_named_by(*load));
  if (named.contains(0)) return;
  const int installed = cuda_of_frameworks(*working.front()->extension->host);
  const int chosen = named.contains(installed) ? installed : *named.begin();
  for (Load* load : working) {
    if (cuda_named_by(*load) != chosen)
      load->role = {Role::Kind::variant, Role::Evidence::for_other_cuda, true};
  }
}

// Of equals the newest, whose libraries are the easiest to get.
Load* nearest_to_loading(const Variants& set) {
  const int installed = cuda_of_frameworks(*set.front()->extension->host);
  const auto distance = [&](const Load* load) {
    const auto is_missing = [&](std::size_t index) { return load->library(index).is_missing(); };
    return std::pair(cuda_named_by(*load) != installed,
                     std::ranges::count_if(load->opening().closure, is_missing));
  };
  return *std::ranges::min_element(set.rbegin(), set.rend(), {}, distance);
}

void choose_among(const Variants& set) {
  Variants working = set;
  std::erase_if(working, [](const Load* load) { return !load->opening().succeeded(); });
  const Load* stand_in = working.empty() ? nearest_to_loading(set) : nullptr;
  for (Load* load : set) {
    if (load == stand_in) {
      load->role.evidence = Role::Evidence::no_variant_loads;
    } else if (!load->opening().succeeded()) {
      const auto evidence =
          working.empty() ? Role::Evidence::no_variant_loads : Role::Evidence::sibling_loads;
      load->role = {Role::Kind::variant, evidence, true};
    }
  }
  if (!working.empty()) keep_installed_cuda(working);
}

}  // namespace

// A package with libx_ffmpeg5.so and libx_ffmpeg6.so tries each in turn.
bool has_numbered_siblings(const FileSystem& files, const std::string& path) {
  return std::ranges::any_of(files.names_in(folder_of(path)), [&](const std::string& other) {
    return is_native_name(other) && bare_name(other) != bare_name(path) &&
           variant_set_of(join_path(folder_of(path), other)) == variant_set_of(path);
  });
}

// A package with a library for each release of its framework opens only that of the installed one.
bool is_for_other_release(const Context& context, const Load& load) {
  const Framework* framework = load.extension == nullptr ? nullptr : load.extension->framework;
  if (framework == nullptr || load.input.was_named()) return false;
  const auto installed = release_in(framework->version);
  const std::string own = release_in_name(load.input.path, *framework);
  if (!installed || own.size() < 2) return false;
  const std::string series = fmt("{}{}", installed->major_part(), installed->minor_part());
  const bool is_chosen = own == series || own == series + std::to_string(installed->part(2));
  return !is_chosen && has_numbered_siblings(*context.files, load.input.path);
}

void choose_numbered_variants(Loads& loads) {
  std::map<std::string, Variants> sets;
  for (Load& load : loads) {
    if (is_found_in_package(load) && load.role.kind == Role::Kind::essential)
      sets[variant_set_of(load.input.path)].push_back(&load);
  }
  for (const auto& [name, set] : sets) {
    if (set.size() > 1) choose_among(set);
  }
}

// A package that picks one of the table's variants at run time needs only one with kernels to load.
void excuse_listed_variants(Context& context, Loads& loads) {
  using VariantSet = std::pair<const LibraryTraits*, std::string>;
  std::vector<std::pair<VariantSet, Load*>> variants;
  std::set<VariantSet> working;
  for (Load& load : loads) {
    const LibraryTraits& traits = traits_of(context.rules, load.input.path);
    if (load.role.is_set_aside || !traits.alternatives) continue;
    const VariantSet set(&traits, folder_of(load.input.path));
    variants.emplace_back(set, &load);
    if (load.input.binary->has_fatbins() && would_load(load, unresolved_symbols_of(context, load)))
      working.insert(set);
  }
  for (const auto& [set, load] : variants) {
    if (working.contains(set) && !load->opening().found_all)
      load->role = {Role::Kind::variant, Role::Evidence::sibling_loads};
  }
}

}  // namespace cudalink
