// Which Python a user's shell would start.

#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/python/environment.hpp"
#include "cudalink/python/source_text.hpp"

namespace cudalink {
namespace {

Strings search_folders(const FileSystem& files, const Environment& variables) {
  Strings folders = split_items(variables.find("PATH").value_or("/usr/local/bin:/usr/bin:/bin"), ":");
  for (std::string& folder : folders) folder = files.locate(folder);
  return folders;
}

Strings pyenv_versions(const FileSystem& files, const Environment& variables, const std::string& pyenv) {
  Strings versions = split_items(variables.value("PYENV_VERSION"), ":");
  for (std::string folder = files.locate("."); versions.empty() && folder != folder_of(folder);
       folder = folder_of(folder))
    versions = lines_of(files, join_path(folder, ".python-version"));
  return versions.empty() ? lines_of(files, join_path(pyenv, "version")) : versions;
}

// A shim is a script that picks one of the installed versions. "3.12" picks the newest 3.12.
std::optional<std::string> behind_shim(const FileSystem& files, const Environment& variables,
                                       const std::string& pyenv, const std::string& command) {
  for (const std::string& wanted : pyenv_versions(files, variables, pyenv)) {
    std::string best;
    for (const std::string& name : files.names_in(join_path(pyenv, "versions"))) {
      const bool is_newer_release =
          name.starts_with(wanted + ".") && Version::parse(name) > Version::parse(best);
      if (best != wanted && (name == wanted || is_newer_release)) best = name;
    }
    std::string path = fmt("{}/versions/{}/bin/{}", pyenv, best, command);
    if (!best.empty() && files.is_file(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> interpreter_on_path(const FileSystem& files, const Environment& variables,
                                               const std::string& command) {
  for (const std::string& folder : search_folders(files, variables)) {
    if (!files.is_file(join_path(folder, command))) continue;
    if (base_name(folder) != "shims" || !files.is_folder(join_path(folder_of(folder), "versions")))
      return join_path(folder, command);
    if (auto path = behind_shim(files, variables, folder_of(folder), command)) return path;
  }
  return std::nullopt;
}

std::optional<std::string> active_environment(const FileSystem& files, const Environment& variables) {
  Strings activated;
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (!variables.value(name).empty()) activated.push_back(files.locate(variables.value(name)));
  }
  // With one activated inside the other, the later one is first on PATH.
  for (const std::string& folder : search_folders(files, variables)) {
    if (contains(activated, folder_of(folder))) return folder_of(folder);
  }
  if (!activated.empty()) return activated.front();
  const auto python = interpreter_on_path(files, variables, "python");
  return python ? python : interpreter_on_path(files, variables, "python3");
}

}  // namespace cudalink
