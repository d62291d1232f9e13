#include "../../fixes/platform.hpp"
#include "../gap_finding.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

// The step drops, with only a warning, every architecture that it is not told to link.
std::string architecture_flags(const Facts& facts, const Gap& gap) {
  const KernelFile* file = facts.kernels.find(gap.load->library(gap.user).binary);
  if (file == nullptr) return "-arch=sm_XX";
  Strings flags;
  for (const Fatbin& fatbin : file->code.fatbins()) {
    for (const DeviceImage& image : fatbin.images) {
      if (fatbin.relocatable)
        add_once(flags, fmt("-gencode arch=compute_{0},code=sm_{0}", image.arch.name()));
    }
  }
  return join(flags, " ");
}

Finding missing_device_link(const Facts& facts, const Gap& gap) {
  Finding finding =
      gap_finding(facts, gap, "symbol-not-found",
                  "it has relocatable device code (-rdc), but the device link step was left out");
  finding.cause += " device link";
  finding.fixes = {
      {"link it with nvcc, which adds the step, or run the step and add dlink.o to your link line",
       fmt("nvcc -dlink {} -Xcompiler -fPIC *.o -o dlink.o", architecture_flags(facts, gap))},
      {"in CMake, configure with",
       "-DCMAKE_CUDA_SEPARABLE_COMPILATION=ON -DCMAKE_CUDA_RESOLVE_DEVICE_SYMBOLS=ON"},
      {"for a PyTorch extension, pass dlink=True to CUDAExtension"}};
  return finding;
}

Finding missing_symbol(const Facts& facts, const Gap& gap) {
  const Platform& platform = platform_of(*gap.load);
  const std::string reason = gap.is_bound_to_provider
                                 ? base_name(gap.load->library(*gap.provider).name) + " lacks "
                                 : "no loaded file defines ";
  Finding finding = gap_finding(facts, gap, "symbol-not-found", reason + what_is_missing(gap));
  // Files that lack the same symbols have one cause.
  finding.cause.clear();
  for (const Import* symbol : gap.symbols) finding.cause += fmt("{} ", symbol->name);
  const std::string user = base_name(finding.file);
  if (!gap.provider) {
    finding.fixes = {{fmt("link {} with the library or object file that defines it; this flag makes the "
                          "linker name what is missing",
                          user),
                      platform.flag_against_undefined_symbols()}};
    return finding;
  }
  const Library& provider = gap.load->library(*gap.provider);
  finding.evidence.push_back({"expected in", *gap.provider == gap.load->root()
                                                 ? gap.load->input.shown
                                                 : describe_find(provider.file)});
  for (const std::string& signature : gap.relatives)
    finding.evidence.push_back({"which has", demangle(signature)});
  finding.fixes = {{fmt("rebuild {} against this {}", user, base_name(provider.name))},
                   {fmt("install the release of {} that it was built against", base_name(provider.name))}};
  if (!gap.nearby_copy.empty()) {
    finding.evidence.push_back({"has it", describe_find({gap.nearby_copy})});
    const auto fixes =
        platform.fixes_by_preferring(facts, *gap.load, *gap.provider, {provider.file, {gap.nearby_copy}});
    finding.fixes.insert(finding.fixes.begin(), fixes.begin(), fixes.end());
  }
  return finding;
}

}  // namespace

void check_symbol_not_found(const Facts& facts, Findings& findings) {
  for (const Gap& gap : facts.gaps) {
    if (gap.kind == Gap::Kind::device_link) findings.push_back(missing_device_link(facts, gap));
    if (gap.kind == Gap::Kind::symbol) findings.push_back(missing_symbol(facts, gap));
  }
}

}  // namespace cudalink
