#pragma once

#include "building_blocks.hpp"

namespace cudalink {

// Commands for the tool that manages a Python environment.
class Installer {
 public:
  enum class Mode { missing, again, alone_again, from_source };

  // `recorded` is the installer of the package that is to be mended.
  Installer(const Analysis& analysis, const Installation& installation, const std::string& recorded);
  Installer(const Analysis& analysis, const Framework& framework)
      : Installer(analysis, *framework.installation, framework.installer()) {}

  bool is_conda() const { return tool_ == Tool::conda; }
  bool is_uv() const { return tool_ == Tool::uv; }

  // With pip or uv, also in a conda environment. `arguments` are requirements and options.
  Run install(const Strings& arguments, Mode mode = Mode::missing, const Strings& variables = {}) const;
  // The same through uv, which is installed first if the environment is pip's.
  Steps install_with_uv(const Strings& arguments, Mode mode) const;
  Run uninstall(const Strings& names) const;
  Run conda_install(const Strings& specs, Mode mode = Mode::missing, const Strings& variables = {}) const;
  // Leaves the packages that depend on them.
  Run conda_remove(const Strings& names) const;

  // The steps as a fix, for the shell of the environment's system.
  Fix fix(std::string description, Steps steps) const;

 private:
  enum class Tool { pip, uv, conda };

  Strings pip_start(const std::string& action, Mode mode, bool with_uv) const;
  Strings conda_start(const std::string& action) const;
  bool installs_for_user() const;
  bool is_pixi() const { return installation_.installed->conda_tool() == "pixi"; }

  const Analysis& analysis_;
  const Installation& installation_;
  Tool tool_ = Tool::pip;
  std::string python_;
};

}  // namespace cudalink
