// Points a package at a compiler that is there already, or else installs one.

#include "building_blocks.hpp"
#include "consequences.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/python/installed_packages.hpp"
#include "platform.hpp"
#include "problems.hpp"
#include "providers.hpp"

namespace cudalink {
namespace {

using Stop = CompileObstacle::Kind;

// From this release on, NVIDIA's wheels have no suffix and share one folder.
constexpr int first_merged_wheels = 13;

// `toolkit` is as the target sees it. Most variables name a toolkit, and some the program itself.
SetVariable setting_for(const Analysis& analysis, const CompileObstacle& obstacle,
                        const std::string& toolkit) {
  const Strings place = split_items(obstacle.setting, " ");
  const std::string name = place.front().substr(1);
  if (place.size() > 1)
    return {name, std::string(trim(fmt("{} {}={}", analysis.variables.value(name), place[1], toolkit)))};
  if (place.front().starts_with('$')) return {name, toolkit};
  return {name, toolkit + (obstacle.tool.kind == ToolKind::ptxas ? "/bin/ptxas" : "/bin/nvcc")};
}

// The major version of the toolkit that would serve.
int wanted_cuda(const Analysis& analysis, const CannotCompile& problem) {
  const CompileObstacle& obstacle = *problem.obstacle;
  const Framework* framework = problem.chain->framework;
  // Without a framework, the bindings tell which CUDA the environment is for.
  const Distribution* bindings = analysis.python->installation->installed->named("cuda-bindings");
  std::optional<Version> cuda = framework != nullptr ? framework->cuda : std::nullopt;
  if (!cuda && bindings != nullptr) cuda = Version::parse(split(bindings->version, ".").front());
  int major = cuda ? cuda->major_part() : 12;
  if (obstacle.kind == Stop::gpu_too_new) major = std::max(major, obstacle.limit.major_part());
  if (obstacle.kind == Stop::gpu_dropped || obstacle.kind == Stop::past_driver)
    major = std::min(major, obstacle.limit.major_part());
  if (const auto& newest = problem.chain->user->newest_cuda) major = std::min(major, newest->major_part());
  return std::min(major, analysis.toolkits.newest_known_cuda().major_part());
}

std::string wanted_release(const Analysis& analysis, const CannotCompile& problem) {
  return problem.obstacle->kind == Stop::gpu_too_new ? problem.obstacle->limit.text() + " or later"
                                                     : std::to_string(wanted_cuda(analysis, problem));
}

Fix fix_by_condas_tools(const Analysis& analysis, const std::vector<Requirement>& packages) {
  PackageChange change{analysis.python->installation, "conda"};
  Strings names;
  for (const Requirement& each : packages) {
    change.wanted.push_back({.requirement = each, .is_condas = true});
    names.push_back(each.text());
  }
  return fix_by_changing(analysis, "install conda's " + join(names, ", "), std::move(change));
}

bool is_in_conda(const Analysis& analysis) {
  return analysis.python->installation->environment.kind == PythonEnvironment::Kind::conda;
}

Fix with_setting(const Analysis& analysis, const CompileObstacle& obstacle, Fix install,
                 const std::string& toolkit) {
  if (install.steps.empty()) return install;
  install.steps.emplace_back(setting_for(analysis, obstacle, analysis.locations.as_target_sees(toolkit)));
  install.description += ", and name it";
  // Merging it with other changes would lose the variable.
  install.packages.reset();
  return install;
}

// The wheels hold ptxas, libdevice and libnvvm, but no nvcc that a build can use.
Fix fix_by_compiler_wheel(const Analysis& analysis, const CannotCompile& problem) {
  const CompileObstacle& obstacle = *problem.obstacle;
  const Distribution& user = *problem.chain->package;
  const int cuda = wanted_cuda(analysis, problem);
  const bool is_merged = cuda >= first_merged_wheels;
  Requirement wheel{is_merged ? "nvidia-cuda-nvcc" : fmt("nvidia-cuda-nvcc-cu{}", cuda)};
  // The driver takes code of its own major version, whatever the minor one.
  if (is_merged) wheel.specifiers = fmt("=={}.*", cuda);
  if (obstacle.kind == Stop::gpu_too_new && obstacle.limit.major_part() == cuda)
    wheel.specifiers = fmt(">={},<{}", obstacle.limit.text(), cuda + 1);
  const std::string folder = is_merged ? fmt("nvidia/cu{}", cuda) : "nvidia/cuda_nvcc";

  PackageChange change{analysis.python->installation, user.installer};
  change.wanted = {{wheel}};
  Fix fix = fix_by_changing(analysis, "install NVIDIA's wheel " + wheel.name, std::move(change));
  if (contains(problem.chain->user->toolkits, folder) && obstacle.tool.variable.empty()) return fix;
  return with_setting(analysis, obstacle, std::move(fix), join_path(folder_of(user.info), folder));
}

Fixes fixes_for_nvidias_tool(const Analysis& analysis, const CannotCompile& problem) {
  const CompileObstacle& obstacle = *problem.obstacle;
  const int cuda = wanted_cuda(analysis, problem);
  // Nothing can give it another tool, or it could not use the one that would do.
  if (obstacle.setting.empty() || (obstacle.kind == Stop::gpu_too_new && obstacle.limit.major_part() > cuda))
    return {
        advice("install a later release of it, with the framework's that goes with it", Changes::package)};
  Fixes fixes;
  if (obstacle.better) {
    const Tool& better = *obstacle.better;
    fixes.push_back(in_shell(
        fmt("use the toolkit{} that is installed", better.version ? " " + better.version->text() : ""),
        Changes::variable,
        {setting_for(analysis, obstacle, analysis.locations.as_target_sees(better.toolkit))}));
  }
  const std::string range = obstacle.kind == Stop::gpu_too_new && obstacle.limit.major_part() == cuda
                                ? fmt(">={},<{}", obstacle.limit.text(), cuda + 1)
                                : fmt("={}", cuda);
  const bool needs_nvcc =
      obstacle.tool.kind == ToolKind::nvcc || obstacle.tool.kind == ToolKind::cuda_headers;
  if (!needs_nvcc && problem.chain->package != nullptr && problem.chain->package->installer != "conda") {
    fixes.push_back(fix_by_compiler_wheel(analysis, problem));
  } else if (is_in_conda(analysis) && cuda >= 12 && obstacle.tool.variable.empty()) {
    Fix install = fix_by_condas_tools(
        analysis, {{needs_nvcc ? "cuda-toolkit" : "cuda-nvcc-tools"}, {"cuda-version", range}});
    // A package's own ptxas comes before the environment's.
    if (obstacle.tool.kind == ToolKind::ptxas)
      install = with_setting(analysis, obstacle, std::move(install),
                             analysis.python->installation->environment.prefix);
    fixes.push_back(std::move(install));
  } else {
    fixes.push_back(advice(fmt("install NVIDIA's CUDA toolkit {}, and set CUDA_HOME to its folder. In a "
                               "container, start from a -devel image",
                               wanted_release(analysis, problem)),
                           Changes::system));
  }
  return fixes;
}

Fixes fixes_for_new_host(const Analysis& analysis, const CompileObstacle& obstacle) {
  if (!obstacle.better) {
    const std::string name = obstacle.tool.family == Tool::Family::clang ? "clang" : "gcc";
    return {
        advice(fmt("install {} {} or an earlier one, and name it in CC and CXX", name, obstacle.limit.text()),
               Changes::system)};
  }
  const std::string gcc = analysis.locations.as_target_sees(obstacle.better->path);
  const std::string gxx = join_path(folder_of(gcc), "g++" + base_name(gcc).substr(3));
  return {in_shell(fmt("use gcc {}, which is installed", obstacle.better->version->text()), Changes::variable,
                   {SetVariable{"CC", gcc}, SetVariable{"CXX", gxx}})};
}

Fixes fixes_for_python_headers(const Analysis& analysis) {
  const Installation& installation = *analysis.python->installation;
  if (analysis.locations.as_target_sees(installation.environment.base_prefix) != "/usr")
    return {advice("install this Python again, with its headers", Changes::system)};
  const std::string name = "python" + installation.python_release();
  return {fix_by_distribution(analysis, {name + "-dev"}, {name + "-devel"})};
}

Fix in_powershell(std::string description, Step step) {
  return {std::move(description), Changes::variable, Fix::Kind::powershell, {std::move(step)}};
}

Fixes fixes_for_msvc(const Analysis& analysis, const CompileObstacle& obstacle) {
  const std::optional<Tool>& better = obstacle.better;
  if (!obstacle.tool.is_found() && !obstacle.tool.variable.empty())
    return {in_powershell("let it take the usual compiler", UnsetVariables{{obstacle.tool.variable}})};
  if (obstacle.kind == Stop::missing && better) {
    return {in_powershell(
        "put Visual Studio's cl.exe in PATH",
        PrependToVariable{"PATH", as_windows_spells(analysis.locations, folder_of(better->path))})};
  }
  if (obstacle.kind == Stop::missing)
    return {advice("install Visual Studio's Build Tools, with \"Desktop development with C++\"",
                   Changes::system)};
  if (better && better->version) {
    return {
        advice(fmt("build in the x64 developer prompt of the toolset 14.{0} that is installed (vcvars64.bat "
                   "-vcvars_ver=14.{0}), with DISTUTILS_USE_SDK=1",
                   better->version->minor_part()),
               Changes::variable)};
  }
  return {
      advice(fmt("in Visual Studio's installer, add the MSVC toolset 14.{} or {} one, and build in its "
                 "developer prompt",
                 obstacle.limit.minor_part(), obstacle.kind == Stop::host_too_new ? "an earlier" : "a later"),
             Changes::system)};
}

Fixes fixes_on_windows(const Analysis& analysis, const CannotCompile& problem) {
  const CompileObstacle& obstacle = *problem.obstacle;
  const ToolKind kind = obstacle.tool.kind;
  if (kind == ToolKind::python_headers) {
    const Installation& python = *analysis.python->installation;
    return {advice(
        fmt("copy the folders include and libs of a full install of Python {} into {}",
            python.python_release(), as_windows_spells(analysis.locations, python.environment.base_prefix)),
        Changes::file)};
  }
  if (kind > ToolKind::libnvvm) return fixes_for_msvc(analysis, obstacle);
  const std::string& variable = obstacle.tool.variable;
  if (kind == ToolKind::ptxas && variable.starts_with("TRITON"))
    return {advice(fmt("unset {}, so that it takes its own ptxas", variable), Changes::variable)};
  if (kind == ToolKind::ptxas)
    return {advice("install a release of it whose own ptxas fits, with the framework's that goes with it",
                   Changes::package)};
  if (const std::optional<Tool>& better = obstacle.better) {
    return {in_powershell(
        "use the toolkit that is installed",
        setting_for(analysis, obstacle, as_windows_spells(analysis.locations, better->toolkit)))};
  }
  if (kind == ToolKind::libdevice || kind == ToolKind::libnvvm)
    return {fix_by_compiler_wheel(analysis, problem)};
  return {advice(fmt("install NVIDIA's CUDA toolkit {}, and set {} to its folder",
                     wanted_release(analysis, problem), variable.empty() ? "CUDA_HOME" : variable),
                 Changes::system)};
}

}  // namespace

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const CannotCompile& problem) {
  if (analysis.python->installation->format == FileType::pe) return fixes_on_windows(analysis, problem);
  const Tool& tool = problem.obstacle->tool;
  if (problem.obstacle->kind == Stop::host_too_new) return fixes_for_new_host(analysis, *problem.obstacle);
  if (tool.kind == ToolKind::python_headers) return fixes_for_python_headers(analysis);
  if (tool.kind <= ToolKind::libnvvm) return fixes_for_nvidias_tool(analysis, problem);

  if (!tool.variable.empty()) return {by_unsetting("let it take the usual compiler", {tool.variable})};
  Fixes fixes;
  if (is_in_conda(analysis)) fixes.push_back(fix_by_condas_tools(analysis, {{"gcc"}, {"gxx"}}));
  fixes.push_back(fix_by_distribution(analysis, {"g++"}, {"gcc-c++"}));
  return fixes;
}

Fixes cures(const Analysis& analysis, const Finding& /*finding*/, const BuiltWithOtherToolkit& problem) {
  const OtherToolkit& other = *problem.toolkit;
  Fixes fixes;
  if (other.better) {
    const std::string toolkit = analysis.locations.as_target_sees(other.better->toolkit);
    fixes.push_back(
        with_flags(fmt("configure an empty build folder for the toolkit {} that is installed",
                       other.better->version->text()),
                   {fmt("-DCMAKE_CUDA_COMPILER={}/bin/nvcc", toolkit), "-DCUDAToolkit_ROOT=" + toolkit}));
  } else {
    fixes.push_back(advice(fmt("install a CUDA {} toolkit, and configure an empty build folder with its nvcc "
                               "as CMAKE_CUDA_COMPILER",
                               other.library_cuda),
                           Changes::build));
  }
  fixes.push_back(advice(fmt("link the framework's build for CUDA {}", other.nvcc.version->major_part()),
                         Changes::build));
  return fixes;
}

}  // namespace cudalink
