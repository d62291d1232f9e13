#include <algorithm>

#include "../../fixes/build_archs.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/kernels/compatibility.hpp"
#include "cudalink/link/dropped_libraries.hpp"

namespace cudalink {
namespace {

std::vector<Fix> fixes_for(const Facts& facts, const KernelFile& file, const Fatbin& sample) {
  const ArchList& required = facts.gate->required;
  std::set<Arch> ptx = required.ptx;
  if (facts.request.require_ptx && ptx.empty()) {
    Arch newest = required.sass.empty() ? Arch{} : *required.sass.rbegin();
    for (const DeviceImage& image : sample.images) {
      if (required.sass.empty()) newest = std::max(newest, image.arch);
    }
    ptx.insert({newest.sm});
  }
  if (!facts.request.forbid_surplus_archs)
    return fixes_by_rebuilding(facts, file, sample, required.sass, ptx);
  std::vector<Fix> fixes = fixes_by_rebuilding(facts, file, {}, required.sass, ptx);
  fixes.back().description = "give nvcc only these";
  return fixes;
}

Finding missing_finding(const Facts& facts, const ArchVerdict& verdict) {
  const KernelFile& file = *verdict.file;
  const std::vector<Fatbin>& fatbins = file.code.fatbins();
  const Fatbin& sample = fatbins[verdict.missing.front().fatbins.front()];
  Finding finding{
      .rule = "required-arch-missing", .file = file.shown, .fixes = fixes_for(facts, file, sample)};
  Strings images;
  bool only_specific = true;
  for (const MissingImage& missing : verdict.missing) {
    images.push_back(missing.name());
    finding.evidence.push_back(
        {"no " + missing.name(),
         fmt("in {} of {}: {}", with_commas(missing.fatbins.size()), count_of(fatbins.size(), "fatbin"),
             missing.kernels.empty() ? "kernels whose names cannot be read"
                                     : join_first(missing.kernels, 5))});
    for (const std::size_t index : missing.fatbins)
      only_specific = only_specific && is_arch_specific(fatbins[index]);
  }
  finding.message = fmt("not every kernel of {} is built for {}", file.shown, join(images, ", "));
  finding.evidence.push_back({"the first has", describe_images(sample)});
  if (only_specific) {
    finding.fixes.push_back(
        {"if the host chooses these kernels by GPU, as \"a\" and \"f\" targets are meant for, judge with "
         "--gpu and",
         "--ignore " + shell_quote("required-arch-missing:" + base_name(file.shown))});
  }
  return finding;
}

Finding surplus_finding(const Facts& facts, const ArchVerdict& verdict) {
  const KernelFile& file = *verdict.file;
  Finding finding{.rule = "surplus-arch", .file = file.shown, .fixes = fixes_for(facts, file, {})};
  Strings images;
  std::uint64_t total = 0;
  for (const auto& [image, size] : verdict.surplus_bytes) {
    images.push_back(image);
    total += size;
    finding.evidence.push_back({image, count_of(size, "byte")});
  }
  finding.message = fmt("{} holds {} of code for {}, which --require-archs does not list", file.shown,
                        count_of(total, "byte"), join(images, ", "));
  return finding;
}

}  // namespace

void check_required_archs(const Facts& facts, Findings& findings) {
  if (!facts.gate) return;
  for (const ArchVerdict& verdict : facts.gate->verdicts) {
    if (!verdict.missing.empty()) findings.push_back(missing_finding(facts, verdict));
    if (!verdict.surplus_bytes.empty()) findings.push_back(surplus_finding(facts, verdict));
  }
}

}  // namespace cudalink
