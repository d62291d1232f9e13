// ToolSearch for the C and C++ compilers, and Python's headers.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/inputs/context.hpp"
#include "cudalink/machine/tool_search.hpp"

namespace cudalink {
namespace {

// "gcc" of "ccache gcc -pthread".
std::string compiler_in(const std::string& command) {
  for (const std::string& word : split_items(command, " \t")) {
    if (!word.ends_with("ccache")) return word;
  }
  return "";
}

std::string ccbin_in(const std::string& flags) {
  const Strings words = split_items(flags, " \t=");
  const auto flag = std::ranges::find_if(
      words, [](const std::string& word) { return word == "-ccbin" || word == "--compiler-bindir"; });
  return flag == words.end() || flag + 1 == words.end() ? "" : *(flag + 1);
}

// A compiler keeps its own files in a folder that is named for its release. Where several share a prefix,
// each has that number in its name.
std::optional<Version> major_release_of(const FileSystem& files, const std::string& program, bool is_clang) {
  const std::string name = base_name(program);
  if (const auto number = Version::parse(name.substr(name.rfind('-') + 1)))
    return Version::parse(std::to_string(number->major_part()));

  const std::string prefix = folder_of(folder_of(program));
  Strings folders{join_path(prefix, "lib/clang")};
  if (!is_clang) {
    folders.clear();
    for (const std::string parent : {"lib/gcc", "lib64/gcc"}) {
      for (const std::string& target : files.names_in(join_path(prefix, parent)))
        folders.push_back(fmt("{}/{}/{}", prefix, parent, target));
    }
  }
  Strings majors;
  for (const std::string& folder : folders) {
    for (const std::string& entry : files.names_in(folder)) {
      if (const auto release = Version::parse(entry)) add_once(majors, std::to_string(release->major_part()));
    }
  }
  return majors.size() == 1 ? Version::parse(majors.front()) : std::nullopt;
}

}  // namespace

Tool ToolSearch::compiler_at(ToolKind kind, const std::string& path) const {
  const std::string real = files_.real_path(path);
  const std::string name = base_name(real);
  const bool is_clang = name.contains("clang");
  Tool tool{.kind = kind, .path = path, .family = is_clang ? Tool::Family::clang : Tool::Family::gcc};
  if (is_clang || any_glob_matches({"*gcc*", "*g++*", "*c++*", "*-cc"}, name))
    tool.version = major_release_of(files_, real, is_clang);
  return tool;
}

Tool ToolSearch::compiler(ToolKind kind, const CompilerUser& user, const Tool* nvcc) const {
  if (windows_ != nullptr) return compiler_on_windows(kind, user);
  const Environment& variables = context_.environment;
  std::vector<std::pair<std::string, std::string>> settings;
  const std::string usual = kind == ToolKind::cxx_compiler ? "CXX" : "CC";
  if (kind == ToolKind::host_compiler)
    settings.emplace_back("NVCC_APPEND_FLAGS", ccbin_in(variables.value("NVCC_APPEND_FLAGS")));
  // Triton takes all of it for a program's name.
  settings.emplace_back(
      usual, kind == ToolKind::c_compiler ? variables.value(usual) : compiler_in(variables.value(usual)));
  if (kind == ToolKind::host_compiler) {
    settings.emplace_back("NVCC_PREPEND_FLAGS", ccbin_in(variables.value("NVCC_PREPEND_FLAGS")));
    settings.emplace_back("NVCC_CCBIN", variables.value("NVCC_CCBIN"));
  }
  Strings commands{kind == ToolKind::cxx_compiler ? "c++" : "gcc"};
  if (kind == ToolKind::c_compiler) commands.emplace_back("clang");

  std::string variable;
  const auto is_set = [](const auto& setting) { return !setting.second.empty(); };
  if (const auto set = std::ranges::find_if(settings, is_set); set != settings.end()) {
    variable = set->first;
    const bool is_folder = kind == ToolKind::host_compiler && set->second.contains('/') &&
                           files_.is_folder(files_.locate(set->second));
    commands = {is_folder ? join_path(set->second, "gcc") : set->second};
  }
  // nvcc puts its own folder first, which is where people link the gcc that it accepts.
  Strings first;
  if (nvcc != nullptr)
    first = {folder_of(nvcc->path), join_path(nvcc->toolkit, "lib/nvidia-cuda-toolkit/bin")};
  if (nvcc != nullptr && files_.is_folder(first.back())) first.erase(first.begin());

  for (const std::string& command : commands) {
    const std::string path = on_path(command, first);
    if (path.empty()) continue;
    Tool tool = compiler_at(kind, path);
    tool.variable = variable;
    return tool;
  }
  return {.kind = kind, .variable = variable, .tried = commands};
}

std::vector<Tool> ToolSearch::gccs_on_path() const {
  std::vector<Tool> all;
  for (const std::string& folder : path_) {
    for (const std::string& name : files_.names_in(folder)) {
      // nvcc needs its C++ part too.
      if ((name == "gcc" || glob_matches("gcc-[0-9]*", name)) &&
          files_.is_file(join_path(folder, "g++" + name.substr(3))))
        all.push_back(compiler_at(ToolKind::host_compiler, join_path(folder, name)));
    }
  }
  return all;
}

std::optional<Tool> ToolSearch::any_host_compiler(const Fits& fits) const {
  std::vector<Tool> all = windows_ != nullptr ? visual_studio_compilers() : gccs_on_path();
  std::erase_if(all, std::not_fn(fits));
  if (all.empty()) return std::nullopt;
  return *std::ranges::max_element(all, {}, &Tool::version);
}

std::optional<Tool> ToolSearch::python_headers(const CompilerUser& user) const {
  if (python_ == nullptr || python_->base_prefix.empty() || !python_->version) return std::nullopt;
  if (windows_ != nullptr) return python_headers_on_windows(user);
  const std::string folder = fmt("{}/include/{}", python_->base_prefix, python_->library_folder_name());
  // Up to 3.7 the name ends in the ABI's flag.
  for (const std::string& each : {folder, folder + "m"}) {
    if (files_.is_file(each + "/Python.h"))
      return Tool{.kind = ToolKind::python_headers, .path = tidy_path(each + "/Python.h")};
  }
  return Tool{.kind = ToolKind::python_headers, .tried = {tidy_path(folder)}};
}

}  // namespace cudalink
