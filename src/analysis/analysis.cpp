#include "cudalink/analysis/analysis.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/link/dropped_libraries.hpp"
#include "cudalink/resolve/wheel_loads.hpp"

namespace cudalink {
namespace {

// A build is judged for its users' machines, not for the GPU that the build machine has or lacks.
bool leaves_this_machine_out(const Request& request) {
  return request.no_launch &&
         (!request.required_archs.empty() || !request.build_folders.empty() || !request.link_records.empty());
}

std::string reason_to_skip_launch(const Facts& facts) {
  if (leaves_this_machine_out(facts.request)) return "--no-launch was given";
  const auto is_foreign = [](const Input& input) {
    return input.binary->type() == FileType::pe || input.binary->type() == FileType::macho;
  };
  if (!facts.inputs.files.empty() && std::ranges::all_of(facts.inputs.files, is_foreign))
    return "the files are for another operating system";
  if (facts.request.needs_gpu) return "";
  if (facts.inputs.files.empty()) return "nothing was inspected";
  const bool wants_driver =
      !facts.driver_stack.libraries.empty() || !facts.driver_stack.without_driver.empty();
  return wants_driver || !facts.kernels.files.empty() ? "" : "no scanned file uses CUDA";
}

// A package that picks one of several variants at run time needs only one of them to load.
void excuse_spare_variants(Facts& facts) {
  const auto set_of = [&](const Load& load) {
    return std::pair(&traits_of(facts.rules, load.input.path), folder_of(load.input.path));
  };
  std::set<std::pair<const LibraryTraits*, std::string>> served;
  for (const Load& load : facts.loads) {
    const KernelFile* file = facts.kernels.find(load.input.binary);
    if (file != nullptr && file->traits->alternatives && facts.would_load(load)) served.insert(set_of(load));
  }
  if (served.empty()) return;
  const auto is_spare = [&](const auto& failure) {
    return served.contains(set_of(*failure.load)) &&
           !failure.load->record().steps[failure.load->own_step].found_all;
  };
  std::erase_if(facts.misses, is_spare);
  std::erase_if(facts.gaps, is_spare);
}

// Without a launch test to ask, the files say which CUDA version the target's driver offers.
void read_driver_from_files(const Context& context, const DriverStack& stack, Target& target) {
  const auto as_driver = [&](const Version& release) {
    return context.toolkits.parse_driver(release.text());
  };
  if (!context.request.root.empty() && !target.described && stack.kernel_module >= Version(100, 0))
    target.driver = as_driver(*stack.kernel_module);
  if (stack.libraries.size() != 1) return;
  const DriverLibrary& library = stack.libraries.front();
  if (library.kind != DriverLibrary::Kind::compat || !library.release) return;
  const auto raise = [&](std::optional<Driver>& driver) {
    if (driver) driver->cuda = std::max(driver->cuda, as_driver(*library.release).cuda);
  };
  raise(target.driver);
  for (Gpu& gpu : target.gpus) raise(gpu.driver);
}

void note_files_outside_the_root(const Context& context, Facts& facts) {
  const std::string& root = context.files->root();
  Strings outside;
  for (const Input& input : facts.inputs.files) {
    if (!root.empty() && !is_inside(input.path, root))
      add_once(outside, input.was_named() ? input.shown : input.container);
  }
  if (!outside.empty())
    facts.unchecked.push_back("not in the root, so read from this machine: " + join_first(outside, 3));
}

std::unique_ptr<Facts> load_inputs(Context& context) {
  auto facts = std::make_unique<Facts>(context);
  facts->target = described_target(context);
  if (leaves_this_machine_out(context.request)) facts->target.described = true;
  facts->inputs = find_inputs(context, context.request.paths);
  facts->loads = simulate_loads(context, facts->inputs.files);
  add_archive_facts(context, *facts);
  note_files_outside_the_root(context, *facts);
  return facts;
}

}  // namespace

bool Facts::would_load(const Load& load) const {
  const auto stops_it = [&](const Gap& gap) {
    return gap.load == &load && gap.stage.run_time == nullptr && gap.at_load &&
           gap.kind != Gap::Kind::left_to_host;
  };
  const auto found_all = [&](const Stage& stage) {
    return stage.run_time != nullptr || load.step(stage).found_all;
  };
  return std::ranges::all_of(load.stages, found_all) && std::ranges::none_of(gaps, stops_it);
}

std::size_t Facts::file_count() const {
  std::set<const Binary*> files;
  for (const Input& input : inputs.files) files.insert(input.binary);
  for (const Load& load : loads) {
    for (const std::size_t index : load.loaded()) files.insert(load.library(index).binary);
  }
  return files.size();
}

void add_loader_facts(Context& context, Facts& facts) {
  facts.misses = find_misses(context, facts.loads);
  facts.gaps = find_gaps(context, facts.loads);
  facts.mixed_releases = find_mixed_releases(context, facts.loads);
  excuse_spare_variants(facts);
}

void add_cuda_facts(Context& context, Facts& facts) {
  facts.kernels = find_kernels(context, facts.inputs, facts.loads, facts.damaged_libraries);
  add_promised_runtimes(facts);
  facts.backends = find_backends(context, facts.loads);
  facts.gate = std::make_shared<GateFacts>(find_gate_facts(context, facts));
  open_driver(facts.loads, facts.kernels);
  facts.driver_stack = find_driver_stack(context, facts.loads);
  read_driver_from_files(context, facts.driver_stack, facts.target);
  facts.launch = test_launch(context, facts.target, reason_to_skip_launch(facts));
  facts.target.lowest_drivers = find_lowest_drivers(facts.kernels, facts.target.gpus, context.toolkits);
  for (KernelFile& file : facts.kernels.files) {
    for (const Gpu& gpu : facts.target.gpus)
      file.coverage.push_back(judge_coverage(file, gpu, context.toolkits));
    if (const auto& problem = file.code.problem())
      (file.scanned ? facts.inputs.problems : facts.damaged_libraries).push_back({file.shown, *problem});
  }
  load_own_fatbins(context, facts.target, facts.kernels.files, facts.launch);
}

std::unique_ptr<Facts> gather_loader_facts(Context& context) {
  auto facts = load_inputs(context);
  add_loader_facts(context, *facts);
  for (const Input& input : facts->inputs.files) {
    if (!std::ranges::contains(facts->loads, input.binary,
                               [](const Load& load) { return load.input.binary; }) &&
        input.was_named()) {
      facts->inputs.problems.push_back(
          {input.shown,
           Error::foreign("it is neither a program nor a shared library, so no loader loads it")});
    } else if (const auto& problem = input.binary->contents().symbol_problem()) {
      facts->inputs.problems.push_back({input.shown, *problem});
    }
  }
  return facts;
}

std::unique_ptr<Facts> gather_scan_facts(Context& context) {
  auto facts = load_inputs(context);
  // First, since it opens the driver, which may then be one of the misses.
  add_cuda_facts(context, *facts);
  add_loader_facts(context, *facts);
  return facts;
}

std::unique_ptr<Facts> gather_machine_facts(Context& context) {
  auto facts = std::make_unique<Facts>(context);
  facts->loads.push_back(driver_only_load(context));
  facts->misses = find_misses(context, facts->loads);
  facts->driver_stack = find_driver_stack(context, facts->loads);
  facts->launch = test_launch(context, facts->target, "");
  return facts;
}

}  // namespace cudalink
