#include "cudalink/resolve/gpu_packages.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/python/host.hpp"
#include "named_libraries.hpp"
#include "text_signs.hpp"

namespace cudalink {
namespace {

using Reach = GpuPackage::Reach;

class PackageSurvey {
 public:
  PackageSurvey(PythonHost& host, const TextSigns& signs)
      : host_(host), packages_(host.packages), signs_(signs) {}

  GpuPackages run(const std::vector<const Extension*>& extensions, const Loads& loads,
                  const Strings& of_other_pythons) {
    for (const Framework& framework : host_.frameworks()) add_framework(framework);
    for (const Extension* extension : extensions) add_extension(*extension, loads);
    for (const std::string& module : of_other_pythons) {
      const Distribution* owner = packages_.owner_of(module);
      if (owner != nullptr && package_named(found_, owner->name) == nullptr)
        add(*owner, Reach::other_python, module);
    }
    for (const Distribution& distribution : packages_.distributions()) {
      if (package_named(found_, distribution.name) == nullptr) add_if_it_shows_cuda(distribution);
    }
    for (GpuPackage& package : found_) {
      package.is_compiled = package.extension != nullptr || package.distribution == nullptr ||
                            !packages_.files_of(*package.distribution).native.empty();
      if (package.distribution != nullptr) add_requirements(*package.distribution, package, 0);
      if (package.counts_on_import != nullptr && imports_first(package, *package.counts_on_import))
        package.counts_on_import = nullptr;
    }
    return std::move(found_);
  }

 private:
  GpuPackage& add(const Distribution& distribution, Reach reach, std::string sign = "") {
    return found_.emplace_back(GpuPackage{.name = distribution.name,
                                          .version = distribution.version,
                                          .reach = reach,
                                          .distribution = &distribution,
                                          .sign = std::move(sign)});
  }

  void add_framework(const Framework& framework) {
    found_.push_back(
        {framework.package_name(), framework.version, Reach::framework, framework.distribution, &framework});
    for (const Distribution& other : packages_.distributions()) {
      const bool is_its_part = any_glob_matches(framework.row->companions, other.name) ||
                               any_glob_matches(framework.row->distributions, other.name);
      if (is_its_part && package_named(found_, other.name) == nullptr)
        add(other, Reach::framework).framework = &framework;
    }
  }

  void add_extension(const Extension& extension, const Loads& loads) {
    if (package_named(found_, extension.name) != nullptr) return;
    GpuPackage package{extension.name,         extension.version, Reach::native_code,
                       extension.distribution, nullptr,           &extension};
    for (const Load& load : loads) {
      if (load.extension != &extension) continue;
      if (load.framework != nullptr && extension.framework == nullptr)
        package.counts_on_import = load.framework;
      for (const std::string& name : load.absent_names) {
        if (!std::ranges::contains(package.absent, name, &AbsentLibrary::name))
          package.absent.push_back({name, load.input.path});
      }
    }
    if (extension.distribution != nullptr) {
      package.sign = packages_.files_of(*extension.distribution).device_source;
      std::vector<NamedLibrary> named = libraries_named_by(host_, *extension.distribution, signs_);
      std::erase_if(named,
                    [](const NamedLibrary& each) { return each.need != AbsentLibrary::Need::at_import; });
      resolve_named_libraries(host_, named, package);
    }
    found_.push_back(std::move(package));
  }

  void add_if_it_shows_cuda(const Distribution& distribution) {
    const RecordedFiles& files = packages_.files_of(distribution);
    if (host_.is_nvidias(distribution)) {
      add(distribution, Reach::nvidia_library);
    } else if (const auto named = libraries_named_by(host_, distribution, signs_); !named.empty()) {
      resolve_named_libraries(host_, named,
                              add(distribution, Reach::opens_by_name, named.front().names.front()));
    } else if (const std::string message = cpu_message_in(files); !message.empty()) {
      add(distribution, Reach::cpu_build, message);
    } else if (files.roots.empty() && files.native.empty()) {
      return;  // it only names other packages
    } else if (distribution.name.ends_with("-cpu")) {
      add(distribution, Reach::cpu_build);
    } else if (!files.device_source.empty()) {
      add(distribution, Reach::device_source, files.device_source);
    } else if (is_named_for_gpu(distribution.name)) {
      add(distribution, Reach::declared);
    } else if (const std::string required = gpu_requirement_of(distribution); !required.empty()) {
      add(distribution, Reach::declared, required);
    }
  }

  std::string cpu_message_in(const RecordedFiles& files) const {
    for (const std::string& path : files.native) {
      const auto literals = signs_.literals.find(path);
      if (literals == signs_.literals.end()) continue;
      // The shortest is the error message, and the others are documentation.
      std::string shortest;
      for (const std::string& literal : literals->second) {
        if (says_cuda_is_left_out(literal) && (shortest.empty() || literal.size() < shortest.size()))
          shortest = literal;
      }
      if (shortest.empty()) continue;
      const Strings lines = split_items(shortest, "\n");
      const auto line = std::ranges::find_if(lines, says_cuda_is_left_out);
      return line != lines.end() ? *line : lines.front();
    }
    return "";
  }

  // Requiring a framework is no sign: that may be for the CPU as well.
  std::string gpu_requirement_of(const Distribution& distribution) const {
    for (const Requirement& requirement : packages_.requirements(distribution)) {
      if (is_named_for_gpu(requirement.name) || requirement.name == "triton") return requirement.name;
    }
    return "";
  }

  void add_requirements(const Distribution& distribution, GpuPackage& package, int depth) const {
    constexpr int deepest_metapackage = 3;
    for (const Requirement& requirement : packages_.requirements_in_use(distribution)) {
      const Distribution* other = packages_.named(requirement.name);
      if (other == nullptr || other == package.distribution) continue;
      if (package_named(found_, other->name) != nullptr) {
        add_once(package.required, other->name);
      } else if (is_named_for_gpu(other->name) && depth < deepest_metapackage) {
        add_requirements(*other, package, depth + 1);
      }
    }
  }

  bool imports_first(const GpuPackage& package, const Framework& framework) const {
    const PackageSource& source = package.distribution != nullptr
                                      ? packages_.source_of(*package.distribution)
                                      : packages_.source_around(package.extension->folder);
    return source.always_imports().contains(framework.row->package);
  }

  PythonHost& host_;
  const Packages& packages_;
  const TextSigns& signs_;
  GpuPackages found_;
};

}  // namespace

const GpuPackage* package_named(const GpuPackages& packages, std::string_view name) {
  const auto found = std::ranges::find(packages, name, &GpuPackage::name);
  return found == packages.end() ? nullptr : &*found;
}

bool is_named_for_gpu(std::string_view distribution) {
  return std::ranges::any_of(split(distribution, "-"), [](const std::string& word) {
    const bool has_number = word.size() > 3 && word.find_first_not_of("0123456789", 2) == std::string::npos;
    return word == "nvidia" || word == "gpu" || word.starts_with("cuda") || word.ends_with("cuda") ||
           word.starts_with("cupy") || (word.starts_with("cu") && has_number);
  });
}

GpuPackages find_gpu_packages(PythonHost& host, const std::vector<const Extension*>& extensions,
                              const Loads& loads, const Strings& of_other_pythons, const TextSigns& signs) {
  return PackageSurvey(host, signs).run(extensions, loads, of_other_pythons);
}

}  // namespace cudalink
