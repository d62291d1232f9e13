#include "../gap_finding.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

// The provider's last version of the same series, such as GLIBCXX_.
std::string newest_like(const std::string& wanted, const Strings& defined) {
  const std::size_t number = wanted.find_first_of("0123456789");
  std::pair<std::optional<Version>, std::string> newest;
  for (const std::string& name : defined) {
    if (number == std::string::npos || !name.starts_with(wanted.substr(0, number))) continue;
    if (const auto version = Version::parse(name.substr(number)); version > newest.first)
      newest = {version, name};
  }
  return newest.second;
}

Fix remedy(const std::string& version, const std::string& provider, const std::string& user) {
  if (provider.starts_with("ld-"))
    return {
        "give the program the loader that belongs to this libc, or a run path to the libc that belongs to "
        "its loader"};
  if (version.starts_with("GLIBC_"))
    return {fmt("run it on a system with a newer glibc, or build {} on one as old as this", user)};
  if (version.starts_with("GLIBCXX_") || version.starts_with("CXXABI_")) {
    return {
        fmt("update that libstdc++ (in conda: the libstdcxx package), or build {} with an older GCC", user)};
  }
  return {fmt("install the release of {} that {} was built against, or rebuild it against this one", provider,
              user)};
}

}  // namespace

void check_symbol_version_not_found(const Facts& facts, Findings& findings) {
  for (const Gap& gap : facts.gaps) {
    if (gap.kind != Gap::Kind::version) continue;
    const Library& provider = gap.load->library(*gap.provider);
    const std::string name = base_name(provider.name);
    Finding finding =
        gap_finding(facts, gap, "symbol-version-not-found", fmt("{} lacks {}", name, what_is_missing(gap)));
    finding.cause = provider.path();
    finding.evidence.push_back({"loaded", describe_find(provider.file)});
    if (const std::string newest =
            newest_like(gap.versions.front(), provider.binary->image().version_definitions);
        !newest.empty()) {
      finding.evidence.push_back({"its newest", newest});
    }
    if (!gap.nearby_copy.empty() && can_be_preloaded(name)) {
      finding.evidence.push_back({"has it", describe_find({gap.nearby_copy})});
      finding.fixes.push_back(fix_by_preloading(facts, gap.nearby_copy));
    }
    finding.fixes.push_back(remedy(gap.versions.front(), name, base_name(finding.file)));
    findings.push_back(std::move(finding));
  }
}

}  // namespace cudalink
