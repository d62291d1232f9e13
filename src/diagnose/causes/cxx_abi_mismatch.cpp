#include "../gap_finding.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {

void check_cxx_abi_mismatch(const Facts& facts, Findings& findings) {
  for (const Gap& gap : facts.gaps) {
    if (gap.kind != Gap::Kind::cxx_abi) continue;
    const std::string& provider = gap.load->shown(*gap.provider);
    const int wanted = gap.relatives.front().contains("cxx11") ? 1 : 0;
    Finding finding =
        gap_finding(facts, gap, "cxx-abi-mismatch",
                    fmt("it was built with the {} C++ ABI, and {} with the {} one",
                        wanted == 1 ? "old" : "new", base_name(provider), wanted == 1 ? "new" : "old"));
    finding.evidence.push_back({"needs", demangle(gap.symbols.front()->name)});
    finding.evidence.push_back({"its twin", fmt("{}, in {}", demangle(gap.relatives.front()), provider)});
    finding.fixes = {{fmt("compile {} again with this flag", base_name(finding.file)),
                      fmt("-D_GLIBCXX_USE_CXX11_ABI={}", wanted)},
                     {fmt("install a build of it for that ABI; wheels often say cxx11abi{} in their name",
                          wanted == 1 ? "TRUE" : "FALSE")}};
    findings.push_back(std::move(finding));
  }
}

}  // namespace cudalink
