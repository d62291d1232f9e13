// Which of a package's files it cannot do without: the one with its main kernels, those that load that one,
// and those that its import always opens.
#include <algorithm>
#include <map>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/os/files.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/python/source_text.hpp"
#include "cudalink/resolve/gpu_packages.hpp"
#include "cudalink/resolve/library_names.hpp"
#include "cudalink/tables/libraries.hpp"
#include "role_steps.hpp"

namespace cudalink {
namespace {

using PackageLoads = std::vector<Load*>;

bool has_loaded(const Load& load, const Binary* file) {
  return std::ranges::any_of(load.opening().closure,
                             [&](std::size_t index) { return load.library(index).binary == file; });
}

bool is_module(const Load& load) {
  const std::string& path = load.input.path;
  return !load.alone || is_tagged_module(path);
}

const PackageSource& source_of(const Load& load) {
  return load.extension->host->packages.source_around(load.input.path);
}

// As against a plug-in, which only a library of the package may come to open.
bool is_opened_from_python(const Load& load, const PackageLoads& package) {
  const auto is_its_user = [&](const Load* other) {
    return is_module(*other) && has_loaded(*other, load.input.binary);
  };
  return std::ranges::any_of(package, is_its_user) || source_of(load).mentions({bare_name(load.input.path)});
}

// Those nearest to the top of the package first, and of them the one with the most device code.
PackageLoads kernel_holders(PackageLoads package) {
  std::erase_if(package, [](const Load* load) { return !load->input.binary->has_fatbins(); });
  std::ranges::stable_sort(package, {}, [](const Load* load) {
    std::int64_t bytes = 0;
    for (const Region& section : load->input.binary->image().fatbin_sections)
      bytes += static_cast<std::int64_t>(section.size);
    return std::pair(std::ranges::count(load->input.path, '/'), -bytes);
  });
  return package;
}

// A package that is named for the GPU and holds only plug-ins, which compile their kernels as they run, is
// there for the largest of them that links CUDA. Null for any other package.
const Binary* main_plug_in(const Rules& rules, const PackageLoads& package) {
  if (!is_named_for_gpu(package.front()->extension->name) ||
      std::ranges::any_of(package, [](const Load* load) { return is_module(*load); }))
    return nullptr;
  const Binary* largest = nullptr;
  for (const Load* load : package) {
    const Binary* binary = load->input.binary;
    if (links_nvidia_library(rules, *binary) && (largest == nullptr || binary->size() > largest->size()))
      largest = binary;
  }
  return largest;
}

// Its libraries of CUDA are an extra that was not installed, so it is meant to work without them too.
bool is_left_without_gpu_extra(const Load& load) {
  const Distribution* own = load.extension->distribution;
  if (own == nullptr || load.opening().found_all || is_named_for_gpu(own->name)) return false;
  const Packages& packages = load.extension->host->packages;
  const auto is_absent_extra = [&](const Requirement& each) {
    return is_named_for_gpu(each.name) && each.marker.contains("extra") &&
           packages.named(each.name) == nullptr;
  };
  return std::ranges::any_of(packages.declared_requirements(*own), is_absent_extra) &&
         std::ranges::none_of(packages.requirements_in_use(*own), is_named_for_gpu, &Requirement::name) &&
         !source_of(load).always_imports_file(load.input.path);
}

// The top of its package opens it by name, as `for name in ["ops"]: load_library(name + ".so")` does.
bool is_opened_by_top_of_package(const Context& context, const Load& load) {
  const std::string source = context.files->read_text(load.extension->folder + "/__init__.py").value_or("");
  const std::string name = base_name(load.input.path);
  const Strings literals = source.contains("load_library(") ? string_literals(source) : Strings();
  return contains(literals, name) || contains(literals, split(name, ".").front());
}

// Who names a wheel, or one package's folder, asks about each file in it.
bool is_asked_about_whole(const Context& context, const Load& load, Question question) {
  if (question != Question::the_files) return question == Question::environment;
  return context.files->archive_of(load.input.path) == nullptr &&
         !is_inside(fold_dots(absolute_path(load.input.container)), load.extension->folder);
}

void mark_features_of(const Context& context, const PackageLoads& package, Question question,
                      std::set<const Binary*>& vital) {
  const bool any_works =
      std::ranges::any_of(package, [](const Load* load) { return load->opening().succeeded(); });
  // A set of which nothing loads is one feature, where other files of the package work.
  const auto is_lost_set = [&](const Load* load) {
    return any_works && load->role.evidence == Role::Evidence::no_variant_loads;
  };
  PackageLoads holders = kernel_holders(package);
  if (!holders.empty() && is_left_without_gpu_extra(*holders.front()) &&
      is_asked_about_whole(context, *holders.front(), question)) {
    for (Load* load : package) {
      if (!source_of(*load).always_imports_file(load->input.path)) load->role.kind = Role::Kind::feature;
    }
    return;
  }
  std::erase_if(holders, is_lost_set);
  const auto opened =
      std::ranges::find_if(holders, [&](const Load* load) { return is_opened_from_python(*load, package); });
  const Binary* main = holders.empty() ? main_plug_in(context.rules, package) : holders.front()->input.binary;
  if (opened != holders.end()) vital.insert(main = (*opened)->input.binary);
  for (Load* load : package) {
    // Reading the imports takes a while, and tells nothing of a file that loads and has no kernels.
    const bool may_fail = !load->opening().succeeded() || load->input.binary->has_fatbins();
    if (may_fail && load->input.binary != main && source_of(*load).always_imports_file(load->input.path))
      vital.insert(load->input.binary);
    const bool lacks_symbols = load->opening().found_all && !load->opening().succeeded();
    if (lacks_symbols && is_opened_by_top_of_package(context, *load)) vital.insert(load->input.binary);
    const bool is_needed = main != nullptr ? has_loaded(*load, main) : is_module(*load) && !is_lost_set(load);
    if (!is_needed && !vital.contains(load->input.binary) && package.size() > 1 &&
        is_asked_about_whole(context, *load, question))
      load->role.kind = Role::Kind::feature;
  }
}

}  // namespace

std::set<const Binary*> mark_features(const Context& context, Loads& loads, Question question) {
  std::map<const Extension*, PackageLoads> packages;
  for (Load& load : loads) {
    const bool is_in_play =
        is_found_in_package(load) || load.role.evidence == Role::Evidence::loaded_by_sibling;
    if (is_in_play && load.extension != nullptr && load.role.kind == Role::Kind::essential &&
        !load.extension->host->is_nvidias(load.input.path))
      packages[load.extension].push_back(&load);
  }
  std::set<const Binary*> vital;
  for (const auto& [extension, package] : packages) mark_features_of(context, package, question, vital);
  return vital;
}

bool is_used_on_demand(const Extension& extension) {
  if (extension.distribution == nullptr) return false;
  const Packages& packages = extension.host->packages;
  bool is_required = false;
  for (const Distribution& user : packages.distributions()) {
    if (!std::ranges::contains(packages.requirements(user), extension.distribution->name, &Requirement::name))
      continue;
    if (packages.source_of(user).always_imports().contains(base_name(extension.folder))) return false;
    is_required = true;
  }
  return is_required;
}

}  // namespace cudalink
