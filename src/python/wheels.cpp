// A wheel is judged against an environment without being installed in it.

#include "import_steps.hpp"

#include "cudalink/base/path.hpp"

namespace cudalink {

bool wheel_replaces(const PythonHost& host, const Framework& framework, const Input& input) {
  const MountedArchive* wheel = host.context.files->archive_of(input.path);
  if (wheel == nullptr || !wheel->is_wheel()) return false;
  const std::string package = join_path(wheel->path, framework.row->package);
  return wheel->settled(package) == package && wheel->exists(package);
}

void describe_from_wheel(const PythonHost& host, Extension& extension) {
  const MountedArchive* wheel = host.context.files->archive_of(extension.folder);
  if (wheel == nullptr) return;
  for (const std::string& folder : wheel->names_in(wheel->path)) {
    const Strings parts = split(folder.substr(0, folder.rfind('.')), "-");
    if (!folder.ends_with(".dist-info") || parts.size() != 2) continue;
    extension.name = normalised_name(parts[0]);
    if (extension.version.empty()) extension.version = parts[1];
    extension.requirements = host.packages.requirements({.info = join_path(wheel->path, folder)});
  }
}

}  // namespace cudalink
