#include "cudalink/resolve/python_stack.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/python/hosts.hpp"

namespace cudalink {
namespace {

std::string text_of_cpu_builds(const std::vector<const Load*>& loads) {
  for (const Load* load : loads) {
    for (const char* start : {"Not compiled with GPU", "Not compiled with CUDA"}) {
      if (auto text = load->input.binary->contents().find_string(start)) return *text;
    }
  }
  return "";
}

std::optional<CpuExtension> as_cpu_extension(const Extension& extension, const Loads& loads) {
  const Framework* framework = extension.framework;
  if (framework == nullptr || framework->build != Framework::Build::cuda || extension.cuda)
    return std::nullopt;
  CpuExtension found{&extension};
  std::vector<const Load*> own;
  for (const Load& load : loads) {
    if (load.extension != &extension) continue;
    const bool fails = load.role.kind != Role::Kind::optional && !load.opening().succeeded();
    if (load.input.binary->has_fatbins() || fails) return std::nullopt;
    own.push_back(&load);
    found.files.push_back(load.input.path);
  }
  found.message = text_of_cpu_builds(own);
  // Any other package may be meant for the CPU alone.
  if (own.empty() || (extension.row == nullptr && found.message.empty())) return std::nullopt;
  return found;
}

std::string version_of(const PythonHost& host, const std::string& library) {
  const Distribution* wheel = host.packages.owner_of(library);
  if (wheel != nullptr && wheel->name.starts_with("nvidia-")) return wheel->version;
  return library_version(host.context.files->real_path(library)).value_or(Version()).text();
}

std::string owner_of(const PythonHost& host, const Load& load, const Library& library) {
  if (const Distribution* owner = host.packages.owner_of(library.path())) return owner->name;
  // No RECORD lists the files of an editable install, or those that conda keeps outside site-packages.
  if (load.extension != nullptr && is_inside(library.path(), load.extension->folder) &&
      load.extension->distribution != nullptr)
    return load.extension->name;
  const Framework* framework = load.framework;
  if (framework == nullptr || framework->installation != &host) return "";
  const bool is_frameworks = is_inside(library.path(), framework->folder()) ||
                             (is_inside(library.path(), host.environment.prefix) &&
                              framework->has_part(host.context.rules, library.name));
  return is_frameworks ? framework->package_name() : "";
}

}  // namespace

std::vector<CpuExtension> find_cpu_extensions(const std::vector<const Extension*>& extensions,
                                              const Loads& loads) {
  std::vector<CpuExtension> found;
  for (const Extension* extension : extensions) {
    if (auto cpu_only = as_cpu_extension(*extension, loads)) found.push_back(std::move(*cpu_only));
  }
  return found;
}

std::vector<CudaLibraryInUse> find_cuda_libraries(const PythonHost& host, const Loads& loads) {
  std::vector<CudaLibraryInUse> found;
  std::set<const Binary*> seen;
  for (const Load& load : loads) {
    for (const std::size_t index : load.loaded()) {
      const Library& library = load.library(index);
      if (!seen.insert(library.binary).second) continue;
      const LibraryTraits& traits = traits_of(host.context.rules, library.name);
      const std::string name = bare_name(library.name);
      // A library's own parts, such as cudnn_ops, say nothing more.
      if (!traits.nvidia || traits.driver || any_glob_matches({"cudnn_*", "nvrtc-*", "cublaslt"}, name))
        continue;
      const std::string package = host.packages.package_of(library.path());
      const std::string place = base_name(package) == "nvidia" ? package : folder_of(library.path());
      found.push_back({place, name, version_of(host, library.path())});
    }
  }
  return found;
}

std::map<std::string, const Distribution*> find_lost_files(const PythonHost& host,
                                                           const std::vector<MissingLibrary>& missing) {
  std::set<std::string> names;
  for (const MissingLibrary& each : missing) names.insert(base_name(each.library().name));
  std::map<std::string, const Distribution*> lost;
  for (const auto& [file, claims] : host.packages.claims()) {
    if (names.contains(base_name(file)) && !host.context.files->exists(file))
      lost[file] = claims.front().distribution;
  }
  return lost;
}

std::map<std::string, std::string> find_owners(const PythonHosts& hosts, const Loads& loads) {
  std::map<std::string, std::string> owners;
  for (const Load& load : loads) {
    if (load.framework == nullptr && load.extension == nullptr) continue;
    for (const std::size_t index : load.loaded()) {
      const auto [known, is_new] = owners.try_emplace(load.shown(index));
      if (!is_new) continue;
      for (const PythonHost& host : hosts.all()) {
        if (known->second.empty()) known->second = owner_of(host, load, load.library(index));
      }
    }
  }
  return owners;
}

Strings find_required_beside_gpu_code(const PythonHost& host, const GpuPackages& packages) {
  // Without any such package, the framework is all that the user can have come to doctor for.
  const auto has_gpu_code = [](const GpuPackage& package) {
    if (package.extension != nullptr) return package.extension->framework == nullptr;
    return package.reach == GpuPackage::Reach::opens_by_name ||
           package.reach == GpuPackage::Reach::device_source;
  };
  Strings required;
  if (std::ranges::none_of(packages, has_gpu_code)) return required;
  for (const Distribution& user : host.packages.distributions()) {
    for (const Requirement& requirement : host.packages.requirements(user))
      add_once(required, requirement.name);
  }
  return required;
}

}  // namespace cudalink
