// The words for compilers that are missing or do not fit.

#include "compiler_words.hpp"

#include "cudalink/base/path.hpp"
#include "problems.hpp"

namespace cudalink {
namespace {

using Stop = CompileObstacle::Kind;

std::string label_of(const Tool& tool) {
  constexpr std::string_view families[] = {"gcc", "clang", "MSVC"};
  if (tool.kind == ToolKind::c_compiler && !tool.version) return base_name(tool.path);
  const bool is_hosts = tool.kind > ToolKind::libnvvm && tool.version;
  const std::string name(is_hosts ? families[static_cast<int>(tool.family)] : tool_name(tool.kind));
  return name + (tool.version ? " " + tool.version->text() : " of an unknown release");
}

std::string user_of(const Toolchain& chain) {
  return chain.package != nullptr ? chain.package->label() : "a build of " + chain.user->name;
}

}  // namespace

std::string_view tool_name(ToolKind kind) {
  constexpr std::string_view names[] = {"nvcc",         "ptxas",    "cuda_runtime.h",
                                        "libdevice",    "libnvvm",  "C compiler",
                                        "C++ compiler", "Python.h", "host compiler"};
  return names[static_cast<int>(kind)];
}

std::string describe(const CompileObstacle& obstacle, const Toolchain& chain) {
  const std::string tool = label_of(obstacle.tool);
  const std::string& limit = obstacle.limit.text();
  switch (obstacle.kind) {
    case Stop::other_cuda:
      return fmt("{} does not fit {}'s CUDA {}", tool, chain.framework->row->name, limit);
    case Stop::gpu_too_new:
      return fmt("{} does not know {}, which needs {}", tool, obstacle.gpu->label(), limit);
    case Stop::gpu_dropped:
      return fmt("{} no longer compiles for {}, which needs {} or earlier", tool, obstacle.gpu->label(),
                 limit);
    case Stop::past_package: return fmt("it cannot use {}, only one of CUDA {} or earlier", tool, limit);
    case Stop::past_driver:
      return fmt("driver {} refuses the code that {} makes", obstacle.gpu->driver->label(), tool);
    case Stop::host_too_new:
      return fmt("{} is newer than {} accepts, which is up to {}", tool,
                 label_of(*chain.find(ToolKind::nvcc)), limit);
    case Stop::host_too_old:
      return fmt("{} is older than {} accepts, which is from {}", tool, label_of(*chain.find(ToolKind::nvcc)),
                 limit);
    case Stop::missing: break;
  }
  const Strings& tried = obstacle.tool.tried;
  if (obstacle.tool.kind == ToolKind::python_headers && tried.front().ends_with(".lib"))
    return "it finds no " + base_name(tried.front());
  return fmt("it finds no {}", tool_name(obstacle.tool.kind));
}

std::string compilers_of(const Toolchain& chain) {
  Strings labels;
  for (const Tool& tool : chain.tools) {
    if (tool.kind == ToolKind::nvcc || tool.kind == ToolKind::ptxas || tool.kind == ToolKind::c_compiler ||
        tool.kind == ToolKind::host_compiler)
      add_once(labels, label_of(tool));
    if (tool.kind == ToolKind::libnvvm) labels.push_back(tool.path);
  }
  return join(labels, " and ");
}

std::string describe_build(const Toolchain& chain) {
  if (chain.obstacles.empty()) {
    const bool is_sure = chain.has_examined(ToolKind::nvcc) && chain.has_examined(ToolKind::host_compiler);
    return fmt("{} {} be built, with {}", chain.user->purpose, is_sure ? "can" : "may", compilers_of(chain));
  }
  Strings reasons;
  for (const CompileObstacle& obstacle : chain.obstacles) add_once(reasons, describe(obstacle, chain));
  return fmt("{} cannot be built: {}", chain.user->purpose, join(reasons, "; "));
}

Words words(const Analysis& /*analysis*/, const Finding& finding, const CannotCompile& problem) {
  const Toolchain& chain = *problem.chain;
  const Tool& tool = problem.obstacle->tool;
  Words words{user_of(chain) +
              (chain.package != nullptr ? " compiles while it runs, and " : " would fail: ") +
              describe(*problem.obstacle, chain)};
  if (chain.package != nullptr) words.add("needed for", chain.user->purpose);
  if (tool.is_found()) words.add("it takes", tool.path);
  if (!tool.tried.empty()) words.add("it tries", join(tool.tried, ", "));
  if (!tool.variable.empty()) words.add("set by", tool.variable);

  Strings others;
  for (const CannotCompile* each : finding.problems<CannotCompile>()) {
    if (each->chain != &chain) {
      add_once(others, user_of(*each->chain));
    } else if (each->obstacle != problem.obstacle && each->obstacle->gpu) {
      add_once(others, each->obstacle->gpu->label());
    }
  }
  if (!others.empty()) words.add("the same for", join(others, ", "));
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const BuiltWithOtherToolkit& problem) {
  const OtherToolkit& other = *problem.toolkit;
  Words words{fmt("the build chose the CUDA toolkit {}, and its framework is built for CUDA {}",
                  other.nvcc.version->text(), other.library_cuda)};
  words.add("cache", fmt("{} has {} = {}", other.cache, other.nvcc.variable, other.nvcc.path));
  words.add("framework", other.library);
  return words;
}

}  // namespace cudalink
