#pragma once

// Commands for the tool that manages a Python environment.

#include "cudalink/diagnose/checks.hpp"
#include "cudalink/python/inventory.hpp"

namespace cudalink {

class Installer {
 public:
  enum class Mode { missing, again, alone_again, from_source };

  // `recorded` is the installer of the package that is to be mended.
  Installer(const PythonHost& host, const std::string& recorded);

  bool is_conda() const { return tool_ == Tool::conda; }
  bool is_uv() const { return tool_ == Tool::uv; }
  // With pip or uv, also in a conda environment. `arguments` are requirements and options.
  std::string install(const Strings& arguments, Mode mode = Mode::missing,
                      const Strings& variables = {}) const;
  // The same through uv, which is installed first if the environment is pip's.
  std::string install_with_uv(const Strings& arguments, Mode mode) const;
  std::string uninstall(const Strings& names) const;
  // `action` is "install" or "remove".
  std::string conda(const std::string& action, const Strings& arguments, const Strings& variables = {}) const;

 private:
  enum class Tool { pip, uv, conda };

  std::string command(const Strings& variables, const Strings& start, const Strings& arguments) const;
  Strings pip_start(const std::string& action, Mode mode, bool with_uv) const;

  const PythonHost& host_;
  Tool tool_ = Tool::pip;
  std::string python_;
};

// The ways to a CUDA build of the framework that fits the target's GPUs and driver. `oldest` rules out
// earlier releases. With Mode::missing, only what the installed one lacks is fetched.
std::vector<Fix> fixes_by_cuda_build(const Facts& facts, const Framework& framework,
                                     Installer::Mode mode = Installer::Mode::again,
                                     const std::optional<Version>& oldest = {});
// The ways to the release of the framework that an extension requires. None if no build of it fits the
// target.
std::vector<Fix> fixes_by_required_release(const Facts& facts, const Framework& framework,
                                           const Requirement& requirement);
// The ways to install these very builds again. `before` is a command that has to succeed first, with its
// "&&".
std::vector<Fix> fixes_by_same_build(const Installer& installer, const std::string& description,
                                     const std::string& before,
                                     const std::vector<const Distribution*>& distributions,
                                     Installer::Mode mode);
// The ways to a build of the extension for the framework as it is installed.
std::vector<Fix> fixes_by_matching_extension(const Facts& facts, const Extension& extension);

}  // namespace cudalink
