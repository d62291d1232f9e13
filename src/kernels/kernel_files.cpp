#include <algorithm>
#include <set>

#include "cudalink/formats/store.hpp"
#include "cudalink/kernels/coverage.hpp"

namespace cudalink {
namespace {

bool is_runtime(const std::string& name) { return library_stem(name).starts_with("cudart"); }

DriverPlatform platform_of(const Binary& binary) {
  return binary.type() == FileType::pe ? DriverPlatform::windows : DriverPlatform::posix;
}

// nvcc links the runtime in unless told otherwise, and that copy has no version mark of its own.
std::optional<Version> linked_in_runtime(const KernelFile& file, const Toolkits& toolkits) {
  const Binary& binary = file.code.binary();
  if (std::ranges::any_of(binary.image().dependencies, is_runtime, &Dependency::name)) return std::nullopt;
  if (file.code.toolkit() || !binary.is_executable_format()) return file.code.toolkit();
  int isa = 0;
  for (const Fatbin& fatbin : file.code.fatbins()) {
    for (const DeviceImage& image : fatbin.images) isa = std::max(isa, image.isa);
  }
  return isa == 0 ? std::nullopt : toolkits.first_cuda_for_ptx(Version(isa / 10, isa % 10));
}

}  // namespace

DriverPlatform KernelFile::platform() const { return platform_of(code.binary()); }

bool KernelFile::is_idle_on(const Gpu& gpu) const {
  return traits->oldest_gpu && gpu.sm < sm_of(*traits->oldest_gpu);
}

const KernelFile* KernelFacts::find(const Binary* binary) const {
  const auto found =
      std::ranges::find(files, binary, [](const KernelFile& file) { return &file.code.binary(); });
  return found == files.end() ? nullptr : &*found;
}

KernelFacts find_kernels(Context& context, Inputs& inputs, const std::vector<Load>& loads,
                         std::vector<FileProblem>& damaged_libraries) {
  KernelFacts facts;
  std::set<const Binary*> seen;
  const auto add = [&](const std::string& shown, const std::string& path, const Binary& binary, bool scanned,
                       bool for_a_variant = false) {
    if (!seen.insert(&binary).second) return;
    if (const auto version = library_version(binary.image().soname);
        version && !for_a_variant && is_runtime(binary.image().soname)) {
      facts.runtimes.push_back({shown, *version, false, platform_of(binary)});
    }
    const LibraryTraits& traits = traits_of(context.rules, path);
    if (traits.driver && !scanned) return;
    KernelFile file{shown,
                    path,
                    DeviceCode(binary, context.request.deep, context.request.progress),
                    scanned,
                    framework_of_backend(context.rules, path),
                    &traits};
    const bool has_kernels = file.code.has_kernels();
    if (const auto& problem =
            file.code.problem() ? file.code.problem() : binary.contents().symbol_problem()) {
      // A verdict on the part that could be read would pass for one on the file.
      return (scanned ? inputs.problems : damaged_libraries).push_back({shown, *problem});
    }
    if (const auto version =
            traits.alternatives || for_a_variant ? std::nullopt : linked_in_runtime(file, context.toolkits)) {
      facts.runtimes.push_back({shown, *version, true, file.platform()});
    }
    if (has_kernels) facts.files.push_back(std::move(file));
  };
  for (const Input& input : inputs.files) add(input.shown, input.path, *input.binary, true);
  // A package picks among its variants to suit the driver, so a runtime that only one of them loads asks for
  // nothing.
  std::vector<const Load*> ordered;
  ordered.reserve(loads.size());
  for (const Load& load : loads) ordered.push_back(&load);
  const auto is_variant = [&](const Load* load) {
    return traits_of(context.rules, load->input.path).alternatives;
  };
  std::ranges::stable_partition(ordered, std::not_fn(is_variant));
  for (const Load* each : ordered) {
    const Load& load = *each;
    const bool for_a_variant = is_variant(each);
    for (const std::size_t index : load.loaded()) {
      const Library& library = load.library(index);
      add(library.path(), library.path(), *library.binary, false, for_a_variant);
    }
    // The name of a runtime that is installed out of sight still gives its version.
    for (const Library& library : load.record().libraries) {
      if (for_a_variant || !library.may_be_elsewhere || !is_runtime(library.name)) continue;
      if (const auto version = library_version(library.name))
        facts.runtimes.push_back({library.name, *version, false, platform_of(*load.input.binary)});
    }
  }
  return facts;
}

}  // namespace cudalink
