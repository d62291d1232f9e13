// ToolSearch for the C and C++ compilers of Windows, and for Python's headers there.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cudalink/base/path.hpp"
#include "cudalink/loader/foreign_system.hpp"
#include "cudalink/machine/tool_search.hpp"

namespace cudalink {
namespace {

// The toolset 14.44.35207 holds the compiler 19.44, whose _MSC_VER is 1944.
Tool msvc_at(ToolKind kind, const std::string& path) {
  constexpr int toolset_to_compiler = 5;
  Tool tool{.kind = kind, .path = path, .family = Tool::Family::msvc};
  const Strings folders = split_items(lower_case(path), "/\\");
  // That for x86 builds nothing that a 64-bit Python loads, so it must not pass for one that fits.
  if (lower_case(base_name(folder_of(path))) == "x86") return tool;
  const auto msvc = std::ranges::find(folders, "msvc");
  if (const auto toolset =
          msvc == folders.end() || msvc + 1 == folders.end() ? std::nullopt : Version::parse(*(msvc + 1)))
    tool.version = Version(toolset->major_part() + toolset_to_compiler, toolset->minor_part());
  return tool;
}

// Those in the default places, and those that the installer has on record, which may be on any drive.
Strings visual_studios(ForeignSystem& windows) {
  const FileSystem& files = windows.files();
  Strings found;
  for (const std::string programs : {"%ProgramFiles%", "%ProgramFiles(x86)%"}) {
    const std::string all = windows.locate_windows_path(programs + "/Microsoft Visual Studio");
    for (const std::string& release : files.names_in(all)) {
      for (const std::string& edition : files.names_in(join_path(all, release)))
        found.push_back(fmt("{}/{}/{}", all, release, edition));
    }
  }
  const std::string records =
      windows.locate_windows_path("%ProgramData%/Microsoft/VisualStudio/Packages/_Instances");
  for (const std::string& name : files.names_in(records)) {
    const auto state = nlohmann::json::parse(
        files.read_text(fmt("{}/{}/state.json", records, name)).value_or(""), nullptr, false);
    if (const auto folder = state.find("installationPath"); folder != state.end() && folder->is_string())
      add_once(found, windows.locate_windows_path(folder->get<std::string>()));
  }
  return found;
}

}  // namespace

std::vector<Tool> ToolSearch::visual_studio_compilers() const {
  std::vector<Tool> compilers;
  for (const std::string& studio : visual_studios(*windows_)) {
    const std::string toolsets = join_path(studio, "VC/Tools/MSVC");
    for (const std::string& toolset : files_.names_in(toolsets)) {
      const std::string path = windows_->in_any_case(fmt("{}/{}/bin/Hostx64/x64/cl.exe", toolsets, toolset));
      if (files_.is_file(path)) compilers.push_back(msvc_at(ToolKind::host_compiler, path));
    }
  }
  return compilers;
}

std::optional<Tool> ToolSearch::newest_msvc() const {
  if (windows_ == nullptr) return std::nullopt;
  return any_host_compiler([](const Tool& /*any*/) { return true; });
}

Tool ToolSearch::compiler_on_windows(ToolKind kind, const CompilerUser& user) const {
  // nvcc takes cl.exe whatever CC and CXX say.
  const std::string variable = kind == ToolKind::c_compiler && !value_of("CC").empty() ? "CC" : "";
  const std::string command = variable.empty() ? "cl.exe" : value_of(variable);
  if (variable.empty() && !user.own_compiler.empty()) {
    for (const std::string& path : paths_of(kind, user.own_compiler)) {
      if (files_.is_file(path)) return {.kind = kind, .path = path};
    }
  }
  if (const std::string path = on_path(command); !path.empty()) {
    Tool tool =
        lower_case(base_name(path)) == "cl.exe" ? msvc_at(kind, path) : Tool{.kind = kind, .path = path};
    tool.variable = variable;
    return tool;
  }
  // setuptools finds Visual Studio by itself. What compiles while it runs looks only on PATH.
  if (std::optional<Tool> newest = user.is_extension_build() ? newest_msvc() : std::nullopt) {
    newest->kind = kind;
    return *newest;
  }
  return {.kind = kind, .variable = variable, .tried = {command}};
}

// A module must also link with Python's import library, unless the package's own compiler brings one. The
// embeddable Python has neither that nor the headers.
Tool ToolSearch::python_headers_on_windows(const CompilerUser& user) const {
  const bool has_own_library =
      !user.own_compiler.empty() &&
      compiler_on_windows(ToolKind::c_compiler, user).path.ends_with(user.own_compiler);
  const std::string header = windows_->in_any_case(join_path(python_->base_prefix, "include/Python.h"));
  const std::string library = fmt("libs/{}.lib", replace_all(python_->library_folder_name(), ".", ""));
  Tool tool{.kind = ToolKind::python_headers};
  if (!files_.is_file(header)) tool.tried.push_back(header);
  if (!has_own_library && !files_.is_file(windows_->in_any_case(join_path(python_->prefix, library))) &&
      !files_.is_file(windows_->in_any_case(join_path(python_->base_prefix, library))))
    tool.tried.push_back(join_path(python_->base_prefix, library));
  if (tool.tried.empty()) tool.path = header;
  return tool;
}

}  // namespace cudalink
