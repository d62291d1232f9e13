#pragma once

// Finds compilers as their users would, and reads their releases out of their files. None is ever run.

#include <functional>

#include "cudalink/machine/tool.hpp"
#include "cudalink/python/environment.hpp"

namespace cudalink {

class Context;
class ForeignSystem;

class ToolSearch {
 public:
  using Fits = std::function<bool(const Tool&)>;

  // The environment is taken to be activated. Without one, `python` is null, and so is `windows` for Linux.
  ToolSearch(Context& context, const PythonEnvironment* python, Strings site_folders,
             ForeignSystem* windows = nullptr);

  // `places` are written as in rules/compiler_users.json.
  Tool in_toolkits(ToolKind kind, const Strings& places, bool takes_first) const;
  // Whether a file of site-packages holds any of the words.
  bool is_mentioned(const Strings& words, const std::string& file) const;
  bool has_headers(const Tool& nvcc) const;
  // The file itself, with its release.
  Tool nvidias_at(ToolKind kind, const std::string& path) const;
  // Any copy on the machine that fits, the newest first.
  std::optional<Tool> any_nvidias(ToolKind kind, const Fits& fits) const;

  // A C or C++ compiler, or the one that this nvcc calls.
  Tool compiler(ToolKind kind, const CompilerUser& user, const Tool* nvcc = nullptr) const;
  // Another that is installed, such as gcc-12 or an older toolset of Visual Studio, the newest first.
  std::optional<Tool> any_host_compiler(const Fits& fits) const;
  // Empty for Linux.
  std::optional<Tool> newest_msvc() const;
  // What the toolkit's host_config.h lets pass. Empty if there is no limit, or it is not known.
  std::optional<HostRange> hosts_accepted_by(const Tool& nvcc, Tool::Family family) const;

  // Empty if the environment's base is not on this machine.
  std::optional<Tool> python_headers(const CompilerUser& user) const;

 private:
  std::string value_of(const std::string& variable) const;
  std::string locate(const std::string& written) const;
  Strings default_toolkits() const;
  Strings paths_of(ToolKind kind, const std::string& place) const;
  std::string file_in(ToolKind kind, const std::string& toolkit) const;
  std::string on_path(const std::string& command, const Strings& first = {}) const;
  Tool compiler_at(ToolKind kind, const std::string& path) const;
  Tool compiler_on_windows(ToolKind kind, const CompilerUser& user) const;
  std::vector<Tool> gccs_on_path() const;
  std::vector<Tool> visual_studio_compilers() const;
  Tool python_headers_on_windows(const CompilerUser& user) const;

  Context& context_;
  const FileSystem& files_;
  const PythonEnvironment* python_;
  Strings site_folders_;
  ForeignSystem* windows_;
  Strings path_;
};

}  // namespace cudalink
