#include "cudalink/resolve/unmet_requirements.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/inputs/requirements.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/python/versions.hpp"
#include "named_libraries.hpp"

namespace cudalink {
namespace {

// "librmm" of librmm-cu12, and "cupy" of cupy-cuda12x.
std::string without_cuda_suffix(const std::string& name) {
  const std::size_t dash = name.rfind('-');
  const std::string last = dash == std::string::npos ? "" : name.substr(dash + 1);
  return last == "gpu" || (last.starts_with("cu") && cuda_in(last)) ? name.substr(0, dash) : name;
}

// The module carries this message for a NumPy that is newer than it, and NumPy 2 renamed what it imports.
bool is_compiled_against_numpy_1(const Binary& module) {
  const BinaryContents& contents = module.contents();
  return contents.symbols().has_import("PyCapsule_GetPointer") &&
         contents.find_string("module compiled against ABI version") && !contents.find_string("numpy._core");
}

class RequirementJudge {
 public:
  using Kind = UnmetRequirement::Kind;

  RequirementJudge(PythonHost& host, const GpuPackages& gpu_packages, const Loads& loads)
      : host_(host),
        rules_(host.context.rules),
        packages_(host.packages),
        gpu_packages_(gpu_packages),
        loads_(loads) {}

  std::vector<UnmetRequirement> run() {
    for (const GpuPackage& user : gpu_packages_) {
      if (user.reach == GpuPackage::Reach::cpu_build) continue;
      judge_numpy_abi(user);
      // conda has met requirements of its own, under other names.
      const Distribution* own = user.distribution;
      if (own == nullptr || own->installer == "conda" ||
          (user.framework != nullptr && user.framework->conda != nullptr) ||
          packages_.conda_record_of(*own, {own->name}) != nullptr)
        continue;
      for (const Requirement& requirement : packages_.requirements_in_use(*own))
        judge(user, requirement, nullptr);
    }
    return std::move(found_);
  }

 private:
  void judge(const GpuPackage& user, const Requirement& requirement, const Distribution* through) {
    if (requirement.name == user.name || !bears_on_gpu(user, requirement.name)) return;
    const bool is_of_extra =
        !std::ranges::contains(packages_.requirements_with(*user.distribution, {}),
                               through != nullptr ? through->name : requirement.name, &Requirement::name);
    UnmetRequirement unmet{.user = &user,
                           .requirement = requirement,
                           .installed = packages_.named(requirement.name),
                           .through = through,
                           .is_of_extra = is_of_extra};
    if (unmet.installed == nullptr) return add_if_nothing_stands_in(std::move(unmet));
    // A build from source calls itself 2.9.0a0, and serves as 2.9.0.
    const Version release = release_in(unmet.installed->version).value_or(Version());
    const bool is_before_release = !version_meets(unmet.installed->version, ">=" + release.text());
    if (!requirement.admits(unmet.installed->version) &&
        !(is_before_release && requirement.admits(release.text()))) {
      unmet.kind = kind_of_mismatch(requirement, *unmet.installed, release);
      if (!has_rule_of_its_own(user, requirement)) found_.push_back(std::move(unmet));
    } else if (through == nullptr && is_named_for_gpu(requirement.name) &&
               package_named(gpu_packages_, requirement.name) == nullptr) {
      for (const Requirement& part : packages_.requirements_with(*unmet.installed, requirement.extras))
        judge(user, part, unmet.installed);
    }
  }

  const PythonFramework* framework_named(const std::string& distribution) const {
    for (const PythonFramework& row : rules_.all<PythonFramework>()) {
      if (any_glob_matches(row.distributions, distribution)) return &row;
    }
    return nullptr;
  }

  bool bears_on_gpu(const GpuPackage& user, const std::string& name) const {
    if (const GpuPackage* other = package_named(gpu_packages_, name))
      return other->reach != GpuPackage::Reach::cpu_build;
    const auto is_its_library = [&](const Load& load) {
      return user.extension != nullptr && load.extension == user.extension &&
             std::ranges::any_of(load.opening().closure, [&](std::size_t index) {
               return load.library(index).is_missing() &&
                      is_library_of(rules_, name, load.library(index).name);
             });
    };
    return is_named_for_gpu(name) || name == "triton" || framework_named(name) != nullptr ||
           (packages_.named(name) == nullptr && std::ranges::any_of(loads_, is_its_library));
  }

  // framework-version-mismatch tells those better.
  bool has_rule_of_its_own(const GpuPackage& user, const Requirement& requirement) const {
    const GpuPackage* other = package_named(gpu_packages_, requirement.name);
    const Framework* own = user.extension != nullptr ? user.extension->framework : user.framework;
    return own != nullptr && other != nullptr && other->framework == own;
  }

  Kind kind_of_mismatch(const Requirement& requirement, const Distribution& installed,
                        const Version& release) const {
    const auto lowest = lowest_admitted(requirement.specifiers);
    const int major = release.major_part();
    const bool admits_major = requirement.admits(fmt("{}.0", major)) ||
                              requirement.admits(fmt("{}.9999", major)) ||
                              (lowest && lowest->major_part() == major);
    if (!admits_major) return Kind::other_major;
    const bool is_nvidias = host_.is_nvidias(installed) || installed.name == "cuda-toolkit";
    const bool is_older =
        lowest && Version(major, release.minor_part()) < Version(lowest->major_part(), lowest->minor_part());
    return is_nvidias && !is_older ? Kind::compatible : Kind::other_version;
  }

  // The system's copy of one of NVIDIA's libraries serves as well as the wheel's.
  bool is_loaded_from_elsewhere(const std::string& name) const {
    // librmm.so stands in for the wheel librmm, and not for the Python package rmm.
    if (!is_cuda_wheel(name) && !name.starts_with("lib")) return false;
    return std::ranges::any_of(loads_, [&](const Load& load) {
      return std::ranges::any_of(load.loaded(), [&](std::size_t index) {
        const Library& library = load.library(index);
        if (!is_library_of(rules_, name, library.name)) return false;
        const Distribution* owner = packages_.owner_of(library.path());
        return owner == nullptr || !host_.is_nvidias(*owner) ||
               without_cuda_suffix(owner->name) == without_cuda_suffix(name);
      });
    });
  }

  void add_if_nothing_stands_in(UnmetRequirement unmet) {
    const std::string& name = unmet.requirement.name;
    const PythonFramework* framework = framework_named(name);
    const std::string module =
        framework != nullptr ? framework->package : replace_all(without_cuda_suffix(name), "-", "_");
    const auto is_other_build = [&](const Distribution& other) {
      return !name.starts_with("nvidia-") && without_cuda_suffix(other.name) == without_cuda_suffix(name);
    };
    if (!packages_.copies_of(module).empty() ||
        std::ranges::any_of(packages_.distributions(), is_other_build) || is_loaded_from_elsewhere(name))
      return;
    if (const Strings names = names_opened_from_wheel(host_, *unmet.user, unmet.requirement);
        !names.empty()) {
      GpuPackage opener;
      resolve_named_libraries(host_, {{unmet.user->distribution->info, names}}, opener);
      if (opener.absent.empty()) return;
      // NVIDIA's loader for Python looks there too.
      const Environment& variables = host_.context.environment;
      if (!variables.find("CUDA_HOME") && !variables.find("CUDA_PATH")) unmet.lacking_library = names.front();
    }
    const std::set<std::string>& imported = packages_.source_of(*unmet.user->distribution).always_imports();
    const std::string dotted = replace_all(module, "_", ".");
    unmet.stops_import = imported.contains(module) || imported.contains(dotted) ||
                         is_cimported(*unmet.user->distribution, module) ||
                         is_cimported(*unmet.user->distribution, dotted);
    found_.push_back(std::move(unmet));
  }

  // A Cython module imports what it takes C functions from as it starts.
  bool is_cimported(const Distribution& user, const std::string& package) const {
    return std::ranges::any_of(packages_.files_of(user).native, [&](const std::string& path) {
      const Binary* module = is_tagged_module(path) ? host_.context.store.find(path).binary : nullptr;
      return module != nullptr && !module->problem() && module->contents().find_string(package + ".") &&
             module->contents().find_string("%.200s does not export expected C");
    });
  }

  void judge_numpy_abi(const GpuPackage& user) {
    const Distribution* numpy = packages_.named("numpy");
    if (numpy == nullptr || release_in(numpy->version) < Version(2, 0)) return;
    UnmetRequirement unmet{
        .kind = Kind::numpy_abi, .user = &user, .requirement = {"numpy", "<2"}, .installed = numpy};
    const Framework* framework = user.distribution != nullptr && user.framework != nullptr &&
                                         user.distribution == user.framework->distribution
                                     ? user.framework
                                     : nullptr;
    if (framework != nullptr && framework->is_older_than(framework->row->numpy_2_since))
      return found_.push_back(unmet);
    for (const Load& load : loads_) {
      const bool is_its_own = load.extension != nullptr ? load.extension == user.extension
                                                        : framework != nullptr && load.framework == framework;
      if (!is_its_own || !is_compiled_against_numpy_1(*load.input.binary)) continue;
      unmet.module = load.input.path;
      unmet.stops_import = load.role.kind == Role::Kind::essential;
      if (unmet.stops_import) break;
    }
    if (!unmet.module.empty()) found_.push_back(std::move(unmet));
  }

  PythonHost& host_;
  const Rules& rules_;
  const Packages& packages_;
  const GpuPackages& gpu_packages_;
  const Loads& loads_;
  std::vector<UnmetRequirement> found_;
};

}  // namespace

bool is_library_of(const Rules& rules, const std::string& distribution, const std::string& library) {
  const auto letters_of = [](std::string name) {
    std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
    return name.starts_with("lib") ? name.substr(3) : name;
  };
  if (distribution.starts_with("nvidia-") || distribution == "cuda-toolkit")
    return distribution_supplies(rules, distribution, library, {});
  return letters_of(without_cuda_suffix(distribution)) == letters_of(library_stem(library));
}

std::vector<UnmetRequirement> find_unmet_requirements(PythonHost& host, const GpuPackages& packages,
                                                      const Loads& loads) {
  return RequirementJudge(host, packages, loads).run();
}

}  // namespace cudalink
