// ToolSearch for NVIDIA's tools, in the layouts of its installer, of conda, of its wheels and of Debian.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/inputs/context.hpp"
#include "cudalink/loader/foreign_system.hpp"
#include "cudalink/machine/tool_search.hpp"

namespace cudalink {
namespace {

// What a container's engine or a login gives where nothing sets PATH.
constexpr std::string_view default_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
constexpr std::string_view default_toolkit = "/usr/local/cuda";

// Below a toolkit's folder. The last part of each may be a glob.
Strings windows_layouts_of(ToolKind kind) {
  switch (kind) {
    case ToolKind::nvcc: return {"bin/nvcc.exe"};
    case ToolKind::ptxas: return {"bin/ptxas.exe"};
    case ToolKind::libdevice: return {"nvvm/libdevice/libdevice*.bc", "bin/libdevice*.bc"};
    case ToolKind::libnvvm:
      return {"nvvm/bin/nvvm*.dll", "nvvm/bin/x64/nvvm*.dll", "bin/x86_64/nvvm*.dll", "bin/nvvm*.dll"};
    default: return {"include/cuda_runtime.h", "include/targets/x64/cuda_runtime.h"};
  }
}

Strings linux_layouts_of(ToolKind kind) {
  switch (kind) {
    case ToolKind::nvcc: return {"bin/nvcc"};
    case ToolKind::ptxas: return {"bin/ptxas"};
    case ToolKind::libdevice:
      return {"nvvm/libdevice/libdevice*.bc", "lib/libdevice*.bc",
              "lib/nvidia-cuda-toolkit/libdevice/libdevice*.bc"};
    case ToolKind::libnvvm:
      return {"nvvm/lib64/libnvvm.so*", "lib/libnvvm.so*", "lib/x86_64-linux-gnu/libnvvm.so*",
              "lib/aarch64-linux-gnu/libnvvm.so*"};
    default:
      return {"include/cuda_runtime.h", "targets/x86_64-linux/include/cuda_runtime.h",
              "targets/sbsa-linux/include/cuda_runtime.h", "targets/aarch64-linux/include/cuda_runtime.h"};
  }
}

bool is_program(ToolKind kind) { return kind == ToolKind::nvcc || kind == ToolKind::ptxas; }

bool is_variable(const std::string& place) { return place.starts_with('$') || place.starts_with('@'); }

// For the place "$NAME" the variable's whole value, and for "$NAME --flag" that of one flag in it.
std::string part_meant(std::string value, const Strings& place) {
  if (place.size() == 1) return value;
  for (const std::string& word : split_items(value, " \t")) {
    if (word.starts_with(place[1] + "=")) return word.substr(place[1].size() + 1);
  }
  return "";
}

// Each of NVIDIA's programs holds the line that its --version prints.
std::optional<Version> release_stated_in(const Binary* program) {
  constexpr std::string_view lead = "Cuda compilation tools, release ";
  if (program == nullptr || program->problem()) return std::nullopt;
  try {
    const SourcePointer source = program->contents().open();
    for (const Region& region : program->image().read_only_data) {
      const auto at = source->find(lead, region.offset, region.offset + region.size);
      if (!at) continue;
      const std::string rest = source->read_up_to(*at + lead.size(), 16);
      return Version::parse(rest.substr(0, rest.find(',')));
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::optional<int> number_after(const std::string& text, std::string_view lead) {
  const std::size_t at = text.find(lead);
  if (at == std::string::npos) return std::nullopt;
  const std::size_t digits = at + lead.size();
  return parse_int(text.substr(digits, text.find_first_not_of("0123456789", digits) - digits));
}

// The test in host_config.h reads "#if _MSC_VER < 1910 || _MSC_VER >= 1950", or in old toolkits "> 1916".
std::optional<HostRange> msvc_range_in(const std::string& host_config) {
  const std::optional<int> oldest = number_after(host_config, "#if _MSC_VER < ");
  const std::optional<int> refused = number_after(host_config, "|| _MSC_VER >= ");
  const std::optional<int> newest = refused ? *refused - 1 : number_after(host_config, "|| _MSC_VER > ");
  if (!oldest || !newest) return std::nullopt;
  return HostRange{{*oldest / 100, *oldest % 100}, {*newest / 100, *newest % 100}};
}

}  // namespace

ToolSearch::ToolSearch(Context& context, const PythonEnvironment* python, Strings site_folders,
                       ForeignSystem* windows)
    : context_(context),
      files_(*context.files),
      python_(python),
      site_folders_(std::move(site_folders)),
      windows_(windows) {
  if (windows != nullptr) {
    for (const SearchPlace& place : windows->path_places()) add_once(path_, place.folder);
  } else {
    for (const std::string& folder :
         split_items(context.environment.find("PATH").value_or(std::string(default_path)), ":"))
      add_once(path_, files_.locate(folder));
  }
  if (python == nullptr || python->kind == PythonEnvironment::Kind::system) return;
  const std::string own = join_path(python->prefix, windows != nullptr ? "Library/bin" : "bin");
  if (!contains(path_, own)) path_.insert(path_.begin(), own);
}

std::string ToolSearch::value_of(const std::string& variable) const {
  return windows_ != nullptr ? windows_->variable(variable).value_or("")
                             : context_.environment.value(variable);
}

std::string ToolSearch::locate(const std::string& written) const {
  return windows_ != nullptr ? windows_->locate_windows_path(written) : files_.locate(written);
}

// PyTorch takes the first of Windows' toolkits. But their installer sets CUDA_PATH, which is unknown from
// outside that machine, and mostly names the newest.
Strings ToolSearch::default_toolkits() const {
  if (windows_ == nullptr) return {files_.locate(std::string(default_toolkit))};
  Strings toolkits = windows_->installed_toolkits();
  if (!windows_->is_this_machine()) {
    std::ranges::sort(toolkits, std::greater(),
                      [](const std::string& folder) { return Version::parse(base_name(folder).substr(1)); });
  }
  return toolkits;
}

std::string ToolSearch::on_path(const std::string& command, const Strings& first) const {
  if (windows_ != nullptr && !lower_case(base_name(command)).contains('.'))
    return on_path(command + ".exe", first);
  if (command.contains('/') || (windows_ != nullptr && command.contains('\\')))
    return files_.is_file(locate(command)) ? locate(command) : "";
  for (const Strings* folders : {&first, &path_}) {
    for (const std::string& folder : *folders) {
      const std::string path = join_path(folder, command);
      // A cache's link passes the call on to the next of that name.
      if (files_.is_file(path) && !base_name(files_.real_path(path)).ends_with("ccache")) return path;
    }
  }
  return "";
}

Strings ToolSearch::paths_of(ToolKind kind, const std::string& place) const {
  if (is_variable(place)) {
    const Strings words = split_items(place, " ");
    const std::string value = part_meant(value_of(words.front().substr(1)), words);
    return value.empty() ? Strings() : Strings{locate(value)};
  }
  if (place == "PREFIX") {
    if (python_ == nullptr) return {};
    return {windows_ != nullptr ? join_path(python_->prefix, "Library") : python_->prefix};
  }
  if (place == default_toolkit) return default_toolkits();
  if (place.starts_with("PATH ")) {
    const std::string program = on_path(split_items(place, " ").back());
    return program.empty() ? Strings() : Strings{program};
  }
  if (place == "PATH") {
    const std::string program = on_path(kind == ToolKind::ptxas ? "ptxas" : "nvcc");
    return program.empty() ? Strings() : Strings{folder_of(folder_of(program))};
  }
  if (place.starts_with('/')) return windows_ != nullptr ? Strings() : Strings{files_.locate(place)};
  Strings paths;
  for (const std::string& site : site_folders_) paths.push_back(join_path(site, place));
  return paths;
}

bool ToolSearch::is_mentioned(const Strings& words, const std::string& file) const {
  return std::ranges::any_of(site_folders_, [&](const std::string& site) {
    const std::string text = files_.read_text(join_path(site, file)).value_or("");
    return std::ranges::any_of(words, [&](const std::string& word) { return text.contains(word); });
  });
}

bool ToolSearch::has_headers(const Tool& nvcc) const {
  return !file_in(ToolKind::cuda_headers, nvcc.toolkit).empty();
}

std::string ToolSearch::file_in(ToolKind kind, const std::string& toolkit) const {
  for (const std::string& layout : windows_ != nullptr ? windows_layouts_of(kind) : linux_layouts_of(kind)) {
    std::string path = join_path(toolkit, layout);
    if (!layout.contains('*')) {
      if (files_.is_file(path)) return path;
      continue;
    }
    for (const std::string& name : files_.names_in(folder_of(path))) {
      if (glob_matches(base_name(layout), name)) return join_path(folder_of(path), name);
    }
  }
  return "";
}

Tool ToolSearch::nvidias_at(ToolKind kind, const std::string& path) const {
  Tool tool{.kind = kind, .path = path, .toolkit = folder_of(folder_of(path))};
  if (!is_program(kind) || path.empty()) return tool;
  tool.version = release_stated_in(context_.store.find(path).binary);
  // Debian's /usr/bin/nvcc is a script.
  if (!tool.version) {
    const std::string real = join_path(tool.toolkit, "lib/nvidia-cuda-toolkit/bin/" + base_name(path));
    tool.version = release_stated_in(context_.store.find(real).binary);
  }
  return tool;
}

Tool ToolSearch::in_toolkits(ToolKind kind, const Strings& places, bool takes_first) const {
  Tool missing{.kind = kind};
  for (const std::string& place : places) {
    const std::string variable = is_variable(place) ? split_items(place, " ").front().substr(1) : "";
    const Strings paths = paths_of(kind, place);
    if (place.starts_with("PATH") && paths.empty()) missing.tried.push_back(place);
    for (const std::string& path : paths) {
      const bool is_file = files_.is_file(path);
      if (windows_ != nullptr && place.starts_with('@') && !is_file) continue;
      // On Linux, a folder where a program belongs, or the reverse, ends its user's search with an error.
      if (!variable.empty() && (place.starts_with('@') ? files_.is_folder(path) : is_file))
        return {.kind = kind, .variable = variable, .tried = {path}};
      const std::string toolkit = is_file ? folder_of(folder_of(path)) : path;
      if (const std::string file = is_file && is_program(kind) ? path : file_in(kind, toolkit);
          !file.empty()) {
        Tool tool = nvidias_at(kind, file);
        tool.toolkit = toolkit;
        tool.variable = variable;
        return tool;
      }
      if (place.starts_with('/') || !variable.empty() || files_.exists(path)) add_once(missing.tried, path);
      if (takes_first && (!variable.empty() || files_.exists(path))) {
        missing.variable = variable;
        missing.tried = {path};
        return missing;
      }
    }
  }
  return missing;
}

std::optional<Tool> ToolSearch::any_nvidias(ToolKind kind, const Fits& fits) const {
  Strings places{"PATH", "PREFIX", "$CUDA_HOME", "$CUDA_PATH", "/opt/cuda", "/usr/lib/cuda"};
  // The wheels' nvcc lacks the links by which a build finds its libraries.
  if (kind != ToolKind::nvcc) places.insert(places.end(), {"nvidia/cu13", "nvidia/cuda_nvcc"});
  for (const std::string& name : files_.names_in(files_.locate("/usr/local"))) {
    if (name.starts_with("cuda")) places.push_back("/usr/local/" + name);
  }
  std::optional<Tool> best;
  const auto consider = [&](Tool tool) {
    if (tool.is_found() && fits(tool) && (!best || tool.version > best->version)) best = std::move(tool);
  };
  for (const std::string& place : places) consider(in_toolkits(kind, {place}, false));
  for (const std::string& toolkit : windows_ != nullptr ? default_toolkits() : Strings()) {
    Tool tool = nvidias_at(kind, file_in(kind, toolkit));
    tool.toolkit = toolkit;
    consider(std::move(tool));
  }
  return best;
}

std::optional<HostRange> ToolSearch::hosts_accepted_by(const Tool& nvcc, Tool::Family family) const {
  for (const std::string name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (value_of(name).contains("-allow-unsupported-compiler")) return std::nullopt;
  }
  const std::string headers =
      file_in(ToolKind::cuda_headers, folder_of(folder_of(files_.real_path(nvcc.path))));
  if (headers.empty()) return std::nullopt;
  const std::string text = files_.read_text(join_path(folder_of(headers), "crt/host_config.h")).value_or("");
  if (family == Tool::Family::msvc) return msvc_range_in(text);
  const bool is_clang = family == Tool::Family::clang;
  const auto limit = number_after(text, is_clang ? "#if (__clang_major__ >= " : "#if __GNUC__ > ");
  if (!limit) return std::nullopt;
  return HostRange{.newest = *Version::parse(std::to_string(is_clang ? *limit - 1 : *limit))};
}

}  // namespace cudalink
