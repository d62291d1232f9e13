// A fix has to use the tool that owns the environment: pip, uv, conda, mamba or pixi.

#include "installer.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

Run run(const Strings& start, const Strings& arguments, const Strings& variables = {}) {
  const Strings words = joined(start, arguments);
  return {{words.begin(), words.end()}, variables};
}

}  // namespace

Installer::Installer(const Analysis& analysis, const Installation& installation, const std::string& recorded)
    : analysis_(analysis), installation_(installation) {
  const PythonEnvironment& environment = installation.environment;
  if (recorded == "conda" && environment.kind == PythonEnvironment::Kind::conda) {
    tool_ = Tool::conda;
  } else if (recorded == "uv" || (environment.kind == PythonEnvironment::Kind::uv && recorded != "pip")) {
    tool_ = Tool::uv;
  }
  // This machine's path to a Windows environment means nothing on Windows, and a bare folder has no Python.
  python_ = environment.windows || environment.is_bare
                ? "python"
                : analysis.locations.as_target_sees(environment.launcher);
}

Fix Installer::fix(std::string description, Steps steps) const {
  const Fix::Kind kind = installation_.environment.windows ? Fix::Kind::cmd : Fix::Kind::shell;
  return {std::move(description), Changes::package, kind, std::move(steps)};
}

// A system Python whose frameworks are in the user's site-packages should get their replacements there.
bool Installer::installs_for_user() const {
  const InstalledPackages& packages = *installation_.installed;
  const std::vector<ModuleFolder>& folders = packages.path().folders;
  const auto user = std::ranges::find(folders, ModuleFolder::Origin::user_site, &ModuleFolder::origin);
  if (installation_.environment.kind != PythonEnvironment::Kind::system || user == folders.end())
    return false;
  return std::ranges::any_of(analysis_.rules.all<PythonFramework>(), [&](const PythonFramework& row) {
    const Distribution* found = packages.find(row.distributions);
    return found != nullptr && is_inside(found->info, user->folder);
  });
}

Strings Installer::pip_start(const std::string& action, Mode mode, bool with_uv) const {
  const PythonEnvironment& environment = installation_.environment;
  Strings words{python_, "-m", "pip", action};
  if (with_uv) words = {"uv", "pip", action, "--python", python_};
  if (with_uv && !is_uv()) words.insert(words.begin(), {python_, "-m"});
  if (environment.is_bare && action == "install")
    append(words, {"--upgrade", "--target", analysis_.locations.as_target_sees(environment.prefix)});
  if (environment.is_externally_managed) words.emplace_back("--break-system-packages");
  if (action == "install" && !with_uv && installs_for_user()) words.emplace_back("--user");
  if (mode >= Mode::again) words.emplace_back(with_uv ? "--reinstall" : "--force-reinstall");
  if (mode >= Mode::alone_again) words.emplace_back("--no-deps");
  if (mode == Mode::from_source) words.emplace_back(with_uv ? "--no-cache" : "--no-cache-dir");
  return words;
}

Run Installer::install(const Strings& arguments, Mode mode, const Strings& variables) const {
  return run(pip_start("install", mode, is_uv()), arguments, variables);
}

Steps Installer::install_with_uv(const Strings& arguments, Mode mode) const {
  Steps steps;
  if (!is_uv()) steps.emplace_back(install({"uv"}));
  steps.emplace_back(run(pip_start("install", mode, true), arguments));
  return steps;
}

Run Installer::uninstall(const Strings& names) const {
  Strings start = pip_start("uninstall", Mode::missing, is_uv());
  if (!is_uv()) start.emplace_back("-y");
  return run(start, names);
}

Strings Installer::conda_start(const std::string& action) const {
  Strings words{installation_.installed->conda_tool(), action};
  const PythonEnvironment& environment = installation_.environment;
  if (!environment.windows)
    append(words, {"--prefix", analysis_.locations.as_target_sees(environment.prefix)});
  return words;
}

Run Installer::conda_install(const Strings& specs, Mode mode, const Strings& variables) const {
  if (is_pixi()) return run({"pixi", mode == Mode::missing ? "add" : "reinstall"}, specs, variables);
  Strings start = joined(conda_start("install"), {"-c", "conda-forge"});
  if (mode != Mode::missing) start.emplace_back("--force-reinstall");
  return run(start, specs, variables);
}

Run Installer::conda_remove(const Strings& names) const {
  if (is_pixi()) return run({"pixi", "remove"}, names);
  return run(joined(conda_start("remove"), {"--force"}), names);
}

}  // namespace cudalink
