#include "installer.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

// For cmd.exe, which has no way to escape these between quotes. No name or version has them.
std::string windows_quote(std::string word) {
  if (shell_quote(word) == word && !word.contains('%')) return word;
  std::erase_if(word, [](char letter) { return std::string_view("\"%$`").contains(letter); });
  return fmt("\"{}\"", printable(word));
}

// A system Python whose frameworks are in the user's site-packages should get their replacements there.
bool installs_for_user(const PythonHost& host) {
  const std::vector<ModuleFolder>& folders = host.packages.path().folders;
  const auto user = std::ranges::find(folders, ModuleFolder::Origin::user_site, &ModuleFolder::origin);
  return host.environment.kind == PythonEnvironment::Kind::system && user != folders.end() &&
         std::ranges::any_of(host.context.rules.all<PythonFramework>(), [&](const PythonFramework& row) {
           const Distribution* found = host.packages.find(row.distributions);
           return found != nullptr && is_inside(found->info, user->folder);
         });
}

}  // namespace

Installer::Installer(const PythonHost& host, const std::string& recorded) : host_(host) {
  const PythonEnvironment& environment = host.environment;
  if (recorded == "conda" && environment.kind == PythonEnvironment::Kind::conda) {
    tool_ = Tool::conda;
  } else if (recorded == "uv" || (environment.kind == PythonEnvironment::Kind::uv && recorded != "pip")) {
    tool_ = Tool::uv;
  }
  // This machine's path to a Windows environment means nothing on Windows, and a bare folder has no Python.
  python_ = environment.windows || environment.is_bare
                ? "python"
                : host.context.files->as_target_sees(environment.launcher);
}

std::string Installer::command(const Strings& variables, const Strings& start,
                               const Strings& arguments) const {
  const bool windows = host_.environment.windows;
  Strings words;
  for (const std::string& setting : variables) {
    const std::size_t value = setting.find('=') + 1;
    words.push_back(windows ? fmt("set \"{}\" &&", setting)
                            : setting.substr(0, value) + shell_quote(setting.substr(value)));
  }
  for (const Strings* part : {&start, &arguments}) {
    for (const std::string& word : *part) words.push_back(windows ? windows_quote(word) : shell_quote(word));
  }
  return join(words, " ");
}

Strings Installer::pip_start(const std::string& action, Mode mode, bool with_uv) const {
  Strings words{python_, "-m", "pip", action};
  if (with_uv) words = {"uv", "pip", action, "--python", python_};
  if (with_uv && !is_uv()) words.insert(words.begin(), {python_, "-m"});
  if (host_.environment.is_bare && action == "install")
    words.insert(words.end(),
                 {"--upgrade", "--target", host_.context.files->as_target_sees(host_.environment.prefix)});
  if (host_.environment.is_externally_managed) words.emplace_back("--break-system-packages");
  if (action == "install" && !with_uv && installs_for_user(host_)) words.emplace_back("--user");
  if (mode >= Mode::again) words.emplace_back(with_uv ? "--reinstall" : "--force-reinstall");
  if (mode >= Mode::alone_again) words.emplace_back("--no-deps");
  if (mode == Mode::from_source) words.emplace_back(with_uv ? "--no-cache" : "--no-cache-dir");
  return words;
}

std::string Installer::install(const Strings& arguments, Mode mode, const Strings& variables) const {
  return command(variables, pip_start("install", mode, is_uv()), arguments);
}

std::string Installer::install_with_uv(const Strings& arguments, Mode mode) const {
  return (is_uv() ? "" : install({"uv"}) + " && ") + command({}, pip_start("install", mode, true), arguments);
}

std::string Installer::uninstall(const Strings& names) const {
  Strings start = pip_start("uninstall", Mode::missing, is_uv());
  if (!is_uv()) start.emplace_back("-y");
  return command({}, start, names);
}

std::string Installer::conda(const std::string& action, const Strings& arguments,
                             const Strings& variables) const {
  const std::string& tool = host_.packages.conda_tool();
  if (tool == "pixi") {
    const bool forces = action == "install" && contains(arguments, "--force-reinstall");
    Strings specs = arguments;
    std::erase_if(specs, [](const std::string& word) { return word.starts_with('-'); });
    return command(variables, {tool, forces ? "reinstall" : action == "install" ? "add" : action}, specs);
  }
  Strings start{tool, action};
  if (!host_.environment.windows)
    start.insert(start.end(), {"--prefix", host_.context.files->as_target_sees(host_.environment.prefix)});
  if (action == "install") start.insert(start.end(), {"-c", "conda-forge"});
  return command(variables, start, arguments);
}

}  // namespace cudalink
