#include "cudalink/machine/toolchains.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/machine/tool_search.hpp"
#include "cudalink/python/host.hpp"

namespace cudalink {
namespace {

using ObstacleKind = CompileObstacle::Kind;

constexpr int first_blackwell = 100;

bool is_nvidias_tool(ToolKind kind) { return kind <= ToolKind::libnvvm; }

class ToolchainJudge {
 public:
  ToolchainJudge(const ToolSearch& search, const Toolkits& toolkits, const std::vector<Gpu>& gpus,
                 Toolchain& chain)
      : search_(search), toolkits_(toolkits), gpus_(gpus), chain_(chain), user_(*chain.user) {}

  void run() {
    for (const ToolKind kind : user_.tools) {
      if (kind == ToolKind::ptxas) {
        add_ptxas();
      } else if (kind == ToolKind::cuda_headers && lacks(ToolKind::nvcc)) {
        continue;
      } else if (is_nvidias_tool(kind)) {
        add_nvidias(kind, user_.toolkits, gpus_);
      } else if (kind != ToolKind::python_headers) {
        add_compiler(search_.compiler(kind, user_));
      } else if (const std::optional<Tool> headers = search_.python_headers(user_)) {
        add(*headers);
      }
    }
    if (const Tool* nvcc = chain_.find(ToolKind::nvcc); nvcc != nullptr && nvcc->is_found())
      add_host_compiler(Tool(*nvcc));
  }

 private:
  bool lacks(ToolKind kind) const { return chain_.find(kind) != nullptr && !chain_.find(kind)->is_found(); }

  void add(const Tool& tool) {
    chain_.tools.push_back(tool);
    if (!tool.is_found()) chain_.obstacles.push_back({ObstacleKind::missing, tool});
  }

  void add_compiler(const Tool& tool) {
    add(tool);
    if (!tool.is_found() && tool.variable.empty()) chain_.obstacles.back().better = search_.newest_msvc();
  }

  std::vector<CompileObstacle> misfits_of(const Tool& tool, const std::vector<Gpu>& gpus) const {
    if (!tool.version) return {};
    const std::optional<Version> cuda = chain_.framework != nullptr ? chain_.framework->cuda : std::nullopt;
    if (tool.kind == ToolKind::nvcc && cuda && cuda->major_part() != tool.version->major_part())
      return {{ObstacleKind::other_cuda, tool, *cuda}};
    const int major = tool.version->major_part();
    if (user_.newest_cuda && major > user_.newest_cuda->major_part())
      return {{ObstacleKind::past_package, tool, *user_.newest_cuda}};
    std::vector<CompileObstacle> misfits;
    for (const Gpu& gpu : gpus) {
      // A driver that is too old for the framework too has a finding of its own.
      const int drivers = gpu.driver ? gpu.driver->cuda.major_part() : major;
      if (major > drivers && (!cuda || cuda->major_part() <= drivers))
        misfits.push_back({ObstacleKind::past_driver, tool, gpu.driver->cuda, gpu});
      const Architecture* known = toolkits_.architecture(gpu.sm);
      if (known == nullptr) continue;
      if (*tool.version < known->first_cuda) {
        misfits.push_back({ObstacleKind::gpu_too_new, tool, known->first_cuda, gpu});
      } else if (known->last_cuda && *tool.version > *known->last_cuda) {
        misfits.push_back({ObstacleKind::gpu_dropped, tool, *known->last_cuda, gpu});
      }
    }
    return misfits;
  }

  void add_nvidias(ToolKind kind, const Strings& places, const std::vector<Gpu>& gpus) {
    const Tool tool = search_.in_toolkits(kind, places, user_.takes_first);
    chain_.tools.push_back(tool);
    std::vector<CompileObstacle> obstacles = misfits_of(tool, gpus);
    if (!tool.is_found()) obstacles = {{ObstacleKind::missing, tool}};
    if (obstacles.empty()) return;

    // Headers come with their nvcc.
    const ToolKind wanted = kind == ToolKind::cuda_headers ? ToolKind::nvcc : kind;
    const std::optional<Tool> better = search_.any_nvidias(wanted, [&](const Tool& other) {
      if (wanted != ToolKind::nvcc && wanted != ToolKind::ptxas) return true;
      return other.version && misfits_of(other, gpus).empty() &&
             (wanted == ToolKind::ptxas || search_.has_headers(other));
    });
    const auto setting = std::ranges::find_if(
        places, [](const std::string& place) { return place.starts_with('$') || place.starts_with('@'); });
    for (CompileObstacle& obstacle : obstacles) {
      obstacle.better = better;
      if (setting != places.end()) obstacle.setting = *setting;
      chain_.obstacles.push_back(std::move(obstacle));
    }
  }

  void add_ptxas() {
    const Strings& newer = user_.blackwell_ptxas;
    std::vector<Gpu> blackwells;
    std::vector<Gpu> others;
    for (const Gpu& gpu : gpus_) (gpu.sm >= first_blackwell ? blackwells : others).push_back(gpu);
    if (blackwells.empty() || newer.empty() ||
        !search_.is_mentioned({"ptxas-blackwell", "ptxas_blackwell"}, user_.blackwell_sign)) {
      add_nvidias(ToolKind::ptxas, user_.toolkits, gpus_);
      return;
    }
    add_nvidias(ToolKind::ptxas, newer, blackwells);
    if (!others.empty()) add_nvidias(ToolKind::ptxas, user_.toolkits, others);
  }

  void add_host_compiler(const Tool& nvcc) {
    const Tool host = search_.compiler(ToolKind::host_compiler, user_, &nvcc);
    // One package brings both.
    if (!host.is_found() && lacks(ToolKind::cxx_compiler)) return;
    add(host);
    const std::optional<HostRange> range = search_.hosts_accepted_by(nvcc, host.family);
    chain_.knows_host_limit = range.has_value();
    if (!host.version || !range || range->accepts(host)) return;
    const std::optional<Tool> better = search_.any_host_compiler([&](const Tool& other) {
      const std::optional<HostRange> others = search_.hosts_accepted_by(nvcc, other.family);
      return others && others->accepts(other);
    });
    const bool is_new = host.version > range->newest;
    chain_.obstacles.push_back({is_new ? ObstacleKind::host_too_new : ObstacleKind::host_too_old, host,
                                is_new ? range->newest : range->oldest, std::nullopt, better});
  }

  const ToolSearch& search_;
  const Toolkits& toolkits_;
  const std::vector<Gpu>& gpus_;
  Toolchain& chain_;
  const CompilerUser& user_;
};

// What compiles a file mostly lies beside it or above it. Reading all of a package would take longer than the
// rest of the run.
bool is_mentioned_near(const PythonHost& host, const Distribution& package, const Strings& words) {
  const FileSystem& files = *host.context.files;
  const std::string site = folder_of(package.info);
  const std::string& source = host.packages.files_of(package).device_source;
  for (std::string folder = folder_of(source); folder != site && is_inside(folder, site);
       folder = folder_of(folder)) {
    for (const std::string& name : files.names_in(folder)) {
      const std::string text =
          name.ends_with(".py") ? files.read_text(join_path(folder, name)).value_or("") : "";
      if (std::ranges::any_of(words,
                              [&](const std::string& word) { return find_bytes(text, word).has_value(); }))
        return true;
    }
  }
  return false;
}

std::vector<const Distribution*> packages_like(const CompilerUser& user, const PythonHost& host,
                                               const PythonStack& python) {
  if (host.packages.find(user.unless) != nullptr) return {};
  if (const Distribution* named = host.packages.find(user.distributions))
    return version_meets(named->version, user.releases) ? std::vector{named}
                                                        : std::vector<const Distribution*>();
  std::vector<const Distribution*> packages;
  for (const GpuPackage& package : python.packages) {
    if (!user.mentions.empty() && package.reach == GpuPackage::Reach::device_source && !package.is_compiled &&
        package.distribution != nullptr && is_mentioned_near(host, *package.distribution, user.mentions))
      packages.push_back(package.distribution);
  }
  return packages;
}

}  // namespace

const Tool* Toolchain::find(ToolKind kind) const {
  const auto found = std::ranges::find(tools, kind, &Tool::kind);
  return found == tools.end() ? nullptr : &*found;
}

bool Toolchain::has_examined(ToolKind kind) const {
  const Tool* tool = find(kind);
  const bool needs_release =
      kind == ToolKind::nvcc || kind == ToolKind::ptxas || kind == ToolKind::host_compiler;
  if (kind == ToolKind::host_compiler && tool != nullptr && tool->is_found() && !knows_host_limit)
    return false;
  return tool != nullptr && (!needs_release || !tool->is_found() || tool->version);
}

Toolchains find_toolchains(PythonHost& host, const PythonStack& python, const std::vector<Gpu>& gpus) {
  const ToolSearch search(host.context, &host.environment, host.site_folders(), host.windows());
  Toolchains chains;
  for (const CompilerUser& user : host.context.rules.all<CompilerUser>()) {
    if (host.format == FileType::pe && !user.on_windows) continue;
    const auto row = std::ranges::find(python.frameworks, user.framework,
                                       [](const Framework* each) { return each->row->name; });
    const Framework* framework = row == python.frameworks.end() ? nullptr : *row;
    if (framework != nullptr && framework->build != Framework::Build::cuda) continue;
    if (user.is_extension_build() && framework != nullptr) chains.push_back({&user, nullptr, framework});
    for (const Distribution* package : packages_like(user, host, python)) {
      if (!std::ranges::contains(chains, package, &Toolchain::package))
        chains.push_back({&user, package, framework});
    }
  }
  for (Toolchain& chain : chains) ToolchainJudge(search, host.context.toolkits, gpus, chain).run();
  return chains;
}

}  // namespace cudalink
