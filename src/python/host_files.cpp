// Whose an environment's native files are.
#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {

bool PythonHost::is_stray_module(const std::string& path) const {
  if (!other_python_of(path, environment)) return false;
  const bool has_twin =
      std::ranges::any_of(context.files->names_in(folder_of(path)), [&](const std::string& other) {
        return is_native_name(other) && bare_name(other) == bare_name(path) &&
               !other_python_of(other, environment);
      });
  // A wheel for the stable ABI is meant for this Python too, so there is no better one to install.
  const Distribution* owner = packages.owner_of(path);
  return has_twin || (owner != nullptr && packages.has_stable_abi(*owner));
}

bool PythonHost::is_nvidias(const Distribution& distribution) const {
  const Strings& files = packages.files_of(distribution).native;

  const auto is_library = [&](const std::string& path) { return traits_of(context.rules, path).nvidia; };
  // One of headers or programs, such as nvidia-cuda-cccl.
  if (files.empty()) {
    const Strings& roots = packages.files_of(distribution).roots;
    return distribution.name.starts_with("nvidia-cuda-") &&
           std::ranges::all_of(roots, [](const std::string& root) {
             return base_name(root) == "nvidia" || base_name(folder_of(root)) == "nvidia";
           });
  }
  return distribution.name.starts_with("nvidia-") ? std::ranges::none_of(files, is_tagged_module)
                                                  : std::ranges::all_of(files, is_library);
}

bool PythonHost::is_nvidias(const std::string& path) const {
  if (traits_of(context.rules, path).nvidia) return true;
  if (!path.contains("nvidia")) return false;
  const Distribution* owner = packages.owner_of(path);
  return owner != nullptr ? is_nvidias(*owner) : base_name(packages.package_of(path)) == "nvidia";
}

bool is_for_another_system(const PythonHost& host, const Binary& library) {
  Context& context = host.context;
  const std::string& interpreter = host.environment.interpreter;
  const Binary* python = interpreter.empty() ? nullptr : context.store.find(interpreter).binary;
  if (python == nullptr || !python->is_executable_format() || python->problem()) return false;
  if (python->type() != library.type()) return true;
  return library.type() != FileType::macho && library.image_for(python->image().machine) == nullptr &&
         !is_host_module(context.rules, library);
}

}  // namespace cudalink
