// The order of the passes, and why it is that order. Each pass is a function of the results that it is given,
// and no result changes once it is stored in the analysis.

#include "cudalink/analysis/passes.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/inputs/image_inputs.hpp"
#include "cudalink/kernels/fatbin_prefetch.hpp"
#include "cudalink/link/link_folders.hpp"
#include "cudalink/machine/linux_distribution.hpp"
#include "cudalink/os/files.hpp"
#include "cudalink/os/memory.hpp"
#include "cudalink/os/this_process.hpp"
#include "cudalink/resolve/own_files.hpp"
#include "cudalink/resolve/roles.hpp"
#include "cudalink/resolve/simulate.hpp"
#include "image_choice.hpp"
#include "left_out.hpp"

namespace cudalink {
namespace {

constexpr std::size_t most_files_described = 4;
constexpr std::size_t usual_heap = 48 << 20;

std::unique_ptr<Analysis> new_analysis(const std::shared_ptr<Workspace>& workspace) {
  const Context& context = workspace->context;
  auto analysis = std::make_unique<Analysis>(Analysis{.request = context.request,
                                                      .rules = context.rules,
                                                      .toolkits = context.toolkits,
                                                      .variables = context.environment,
                                                      .hard_linked = context.store.hard_linked(),
                                                      .locations = context.locations(),
                                                      .workspace = workspace});
  if (context.request.image) analysis->image.emplace(context.request.image);
  note_other_platforms(*analysis);
  return analysis;
}

// Keeps the loads that are set aside in the analysis, and returns the others.
Loads take_judged(Loads loads, Analysis& analysis) {
  Loads judged;
  for (Load& load : loads) (load.role.is_set_aside ? analysis.set_aside : judged).push_back(std::move(load));
  return judged;
}

// Those whose binaries scan reads, and whose metadata and Python code only doctor does.
Strings site_folders_among(const Strings& paths) {
  Strings folders;
  std::ranges::copy_if(paths, std::back_inserter(folders), [](const std::string& path) {
    const std::string name = lower_case(base_name(fold_dots(absolute_path(path))));
    return name == "site-packages" || name == "dist-packages";
  });
  return folders;
}

// `tree` has nothing to show of these.
void note_files_without_loads(Analysis& analysis) {
  for (const Input& input : analysis.inputs) {
    const auto is_its_load = [&](const Load& load) { return load.input.binary == input.binary; };
    if (input.was_named() && std::ranges::none_of(analysis.loads, is_its_load)) {
      analysis.unexamined.inputs.push_back(
          {input.shown,
           Error::foreign("it is neither a program nor a shared library, so no loader loads it")});
    } else if (const auto& problem = input.binary->contents().symbol_problem()) {
      analysis.unexamined.inputs.push_back({input.shown, *problem});
    }
  }
}

// Pass 1, for named paths. An environment comes first, since a wheel is read as if it were installed there.
Inputs find_named_files(Workspace& workspace) {
  Context& context = workspace.context;
  if (context.request.is_whole_image) return find_image_inputs(context).inputs;
  return find_inputs(context,
                     context.request.python.empty() ? Strings() : workspace.hosts.requested().site_folders());
}

// Passes 2 and 3. judge_environment has its own.
Loads load_files(Workspace& workspace, Analysis& analysis, const Inputs& inputs, Question question) {
  Context& context = workspace.context;
  analysis.inputs = inputs.files;
  analysis.unexamined.inputs = inputs.problems;
  analysis.locations = context.locations();

  // 2. Put each file into the process that would hold it: its own, or Python's after the imports that it
  // needs.
  if (context.request.has_link_records()) workspace.loader.search_last(link_folders_of(context));
  Loads loads = simulate_loads(context, workspace.loader, workspace.hosts, inputs.files);
  loads = retry_after_preloads(context, workspace.hosts, std::move(loads));

  // 3. Decide which of them matter. That takes all the loads, since one variant may stand in for another.
  loads = take_judged(with_roles(context, std::move(loads), question), analysis);

  note_unchecked_archives(context, inputs, loads, analysis.set_aside, analysis.unexamined);
  note_files_set_aside(inputs.files, loads, analysis.set_aside, analysis.unexamined);
  note_inputs_left_out(inputs, analysis);
  return loads;
}

void note_environment_without_cuda(Analysis& analysis) {
  const PythonStack& python = *analysis.python;
  const auto uses_cuda = [](const GpuPackage& package) {
    return package.reach != GpuPackage::Reach::cpu_build &&
           package.reach != GpuPackage::Reach::nvidia_library;
  };
  if (std::ranges::any_of(python.packages, uses_cuda) || !python.for_other_python.empty() ||
      !analysis.unexamined.inputs.empty())
    return;
  analysis.unexamined.inputs.push_back(
      {python.installation->environment.prefix,
       Error::foreign("it has no GPU framework and no package that uses CUDA, so nothing was inspected; "
                      "activate another environment, or name it: cudalink doctor ENV")});
}

Resolution resolve(Context& context, const Loads& loads) {
  return {.missing_libraries = find_missing_libraries(context, loads),
          .unresolved_symbols = find_unresolved_symbols(context, loads),
          .mixed_releases = find_mixed_releases(context, loads),
          .executable_stacks = find_executable_stacks(context.rules, loads)};
}

Machine examine_machine(Workspace& workspace, Analysis& analysis, const Kernels& kernels, Target described) {
  Context& context = workspace.context;
  DriverStack stack = find_driver_stack(context, analysis.loads);
  Launch launch = test_launch(context, workspace.loader, analysis.inputs, kernels, stack);
  if (!launch.other_library.empty()) {
    analysis.unexamined.skipped.push_back({Skipped::Check::driver,
                                           Skipped::Reason::other_driver_asked,
                                           launch.probe->library,
                                           {launch.other_library}});
  }
  std::ranges::copy(described.cluster.unreadable, std::back_inserter(analysis.unexamined.inputs));
  Target target = complete_target(context, std::move(described), stack, launch);
  return {std::move(stack), std::move(launch), std::move(target)};
}

KernelFit fit_kernels(const Context& context, Kernels kernels, const Machine& machine) {
  const std::vector<Gpu>& gpus = machine.target.gpus;
  KernelFit fit{.kernels = std::move(kernels)};
  fit.coverage = judge_coverage(fit.kernels, gpus, context.toolkits);
  fit.lowest_drivers = find_lowest_drivers(fit.kernels, fit.coverage, gpus, context.toolkits);
  if (gpus.empty() && !context.request.paths.empty()) {
    fit.served = find_served_gpus(fit.kernels, context.rules, context.toolkits);
    for (const KernelFile& file : fit.kernels.files) {
      if (file.is_needed() && fit.built_for.size() < most_files_described)
        fit.built_for.emplace_back(fit.kernels.index_of(file), find_built_for(file));
    }
  }
  fit.own_fatbins = load_own_fatbins(context, machine.launch, gpus, fit.kernels, fit.coverage);
  return fit;
}

void find_packaging(Workspace& workspace, Analysis& analysis) {
  analysis.owners = find_owners(workspace.hosts, analysis.loads);
  analysis.linux_distributions = read_linux_distributions(*workspace.context.files);
  workspace.hosts.read_upkeep();
}

// Passes 4 to 11.
void judge_loads(Workspace& workspace, Analysis& analysis, Loads loads, Target described) {
  Context& context = workspace.context;
  Unexamined& unexamined = analysis.unexamined;

  // 4. List the fatbins and CUDA runtimes of the files and of all that they load.
  loads = with_own_files(context, std::move(loads));
  Kernels kernels = find_kernels(context, analysis.inputs, loads, analysis.set_aside, unexamined);
  note_hidden_fatbins(analysis, !described.gpus.empty());

  // 5. A process with kernels opens the driver, though no dependency says so. After this the loads are
  // complete, and later results may point to them.
  analysis.loads = with_driver_opened(context.request, std::move(loads), kernels);

  // 6. See whether each framework's CUDA backend is loaded, and hold the link records against the loads to
  // tell why not.
  analysis.links = judge_links(context, analysis.loads, find_backends(context, analysis.loads), unexamined);

  note_libraries_found_in_build(analysis);
  kernels = with_linked_in_fatbins(std::move(kernels), analysis.links->facts);
  analysis.build_trees = find_build_trees(context, kernels, *analysis.links);
  analysis.other_toolkits = find_other_toolkits(context, analysis.loads, kernels);
  // 7. Hold the kernels to the architectures that the user demands.
  analysis.required_archs = judge_archs(context, kernels, analysis.links->facts, unexamined);
  if (!context.request.paths.empty()) note_kernels_made_at_run_time(analysis, kernels);
  if (analysis.required_archs && analysis.required_archs->verdicts.empty())
    note_archs_without_kernels(analysis, kernels);

  // 8. Read the driver's files and ask the driver, which completes the GPUs to judge for.
  analysis.machine = examine_machine(workspace, analysis, kernels, std::move(described));

  // 9. Judge each fatbin on each of those GPUs, and have the driver confirm it. This is the last pass that
  // unpacks images, so their damage is known now.
  analysis.fit = fit_kernels(context, std::move(kernels), *analysis.machine);
  note_damaged_images(analysis.fit->kernels, unexamined);

  // 10. Explain what the loaders could not do. The driver of pass 5 may be among it.
  analysis.resolution = resolve(context, analysis.loads);
  analysis.resolution.old_libraries =
      find_old_libraries(context, workspace.hosts, analysis.loads, unexamined);

  analysis.portability = find_portability(context, analysis.loads);

  // 11. Name the package that owns each file, and find out how packages are changed here.
  find_packaging(workspace, analysis);
}

// `others` are judged with it, and have their roles.
void judge_environment(Workspace& workspace, Analysis& analysis, PythonHost& host, Loads others,
                       Target described) {
  // 1 and 2. Which files use CUDA shows only as the frameworks are imported, so finding and loading are one
  // pass.
  EnvironmentLoads found = load_environment(host, analysis.unexamined);

  // 3. Decide which of them matter. Whether a package has any kernel takes those that do not, too.
  Loads loads = with_roles(workspace.context, std::move(found.loads), Question::environment);
  std::vector<CpuExtension> cpu_extensions = find_cpu_extensions(found.extensions, loads);
  loads = take_judged(std::move(loads), analysis);
  note_files_set_aside({}, loads, analysis.set_aside, analysis.unexamined);
  for (const Load& load : loads) {
    if (load.process != host.failed_start()) analysis.inputs.push_back(load.input);
  }

  for (Load& other : others) {
    const auto is_same = [&](const Load& load) { return load.input.binary == other.input.binary; };
    if (std::ranges::none_of(loads, is_same)) loads.push_back(std::move(other));
  }

  judge_loads(workspace, analysis, std::move(loads), std::move(described));

  // 12. Hold the packages' records against each other and against what was loaded.
  std::vector<const Framework*> frameworks;
  for (const Framework& framework : host.frameworks()) frameworks.push_back(&framework);
  analysis.python = {.installation = &host,
                     .frameworks = std::move(frameworks),
                     .extensions = found.extensions,
                     .for_other_python = std::move(found.for_other_python),
                     .cpu_extensions = std::move(cpu_extensions),
                     .conflicts = find_conflicts(host, found.extensions),
                     .cuda_libraries = find_cuda_libraries(host, analysis.loads),
                     .lost_files = find_lost_files(host, analysis.resolution.missing_libraries)};

  // 13. List every package that reaches CUDA in any way, and hold each to its RECORD and its requirements.
  PythonStack& python = *analysis.python;
  GpuPackages packages = find_gpu_packages(host, found.extensions, analysis.loads, found.of_other_pythons,
                                           found.text_signs.get());
  python.broken_files = find_broken_files(host, packages);
  python.packages = with_broken_packages(std::move(packages), python.broken_files);
  python.required_beside_gpu_code = find_required_beside_gpu_code(host, python.packages);
  python.unmet_requirements = find_unmet_requirements(host, python.packages, analysis.loads);
  if (!analysis.start) note_environment_without_cuda(analysis);

  // 14. Find the compilers of those that make their kernels while they run.
  analysis.has_examined_compilers = host.format == FileType::elf || host.windows() != nullptr;
  if (analysis.has_examined_compilers)
    analysis.toolchains = find_toolchains(host, python, analysis.target().gpus);
}

// Its main Python environment is judged as by doctor, and the rest as by scan.
void judge_image(Workspace& workspace, Analysis& analysis, Target described) {
  ImageInputs found = find_image_inputs(workspace.context);
  const std::vector<PythonHost*> hosts = environments_that_matter(workspace, found);
  if (!hosts.empty())
    std::erase_if(found.inputs.files,
                  [&](const Input& input) { return is_installed_in(*hosts.front(), input); });
  Loads loads = load_files(workspace, analysis, found.inputs, Question::the_files);
  analysis.start = found.start;
  note_image_left_out(found, hosts, analysis);
  if (hosts.empty()) return judge_loads(workspace, analysis, std::move(loads), std::move(described));
  judge_environment(workspace, analysis, *hosts.front(), std::move(loads), std::move(described));
}

}  // namespace

Workspace::Workspace(const Request& request)
    : context(request),
      loader(context.store, context.environment, context.rules, request.variables),
      hosts(context, loader) {}

AnalysisPointer analyse_loading(const std::shared_ptr<Workspace>& workspace) {
  auto analysis = new_analysis(workspace);
  analysis->loads = load_files(*workspace, *analysis, find_named_files(*workspace), Question::each_file);
  analysis->resolution = resolve(workspace->context, analysis->loads);
  find_packaging(*workspace, *analysis);
  note_files_without_loads(*analysis);
  return analysis;
}

AnalysisPointer analyse_files(const std::shared_ptr<Workspace>& workspace) {
  expect_heap_of(usual_heap);
  // First, so that a mistyped GPU does not cost a whole scan.
  Target described = described_target(workspace->context);
  auto analysis = new_analysis(workspace);
  if (analysis->request.is_whole_image) {
    judge_image(*workspace, *analysis, std::move(described));
    return analysis;
  }
  const Inputs inputs = find_named_files(*workspace);
  Loads loads = [&] {
    // Not earlier, since opening an archive changes the file system under the other thread.
    FatbinPrefetch prefetch(workspace->context.store);
    for (const Input& input : inputs.files) prefetch.add(*input.binary);
    return load_files(*workspace, *analysis, inputs, Question::the_files);
  }();
  analysis->site_folders = site_folders_among(analysis->request.paths);
  if (!analysis->site_folders.empty())
    analysis->unexamined.skipped.push_back(
        {Skipped::Check::packages, Skipped::Reason::python_code, "", analysis->site_folders});
  judge_loads(*workspace, *analysis, std::move(loads), std::move(described));
  return analysis;
}

AnalysisPointer analyse_environment(const std::shared_ptr<Workspace>& workspace) {
  expect_heap_of(usual_heap);
  Target described = described_target(workspace->context);
  auto analysis = new_analysis(workspace);
  PythonHost& host = workspace->hosts.requested();

  judge_environment(*workspace, *analysis, host, {}, std::move(described));
  return analysis;
}

AnalysisPointer analyse_machine(const std::shared_ptr<Workspace>& workspace) {
  Context& context = workspace->context;
  auto analysis = new_analysis(workspace);
  analysis->loads.push_back(driver_only_load(context, workspace->loader));
  analysis->resolution.missing_libraries = find_missing_libraries(context, analysis->loads);
  analysis->machine = examine_machine(*workspace, *analysis, {}, {});
  const Load& self = analysis->loads.front();
  // Slurm's name for a node need not be its host's.
  analysis->this_node = {context.environment.find("SLURMD_NODENAME").value_or(host_name()),
                         self.input.binary->image().machine, self.record().glibc, page_size()};
  return analysis;
}

}  // namespace cudalink
