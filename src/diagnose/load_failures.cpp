#include "load_failures.hpp"

#include <algorithm>

#include "gap_finding.hpp"

namespace cudalink {
namespace {

constexpr std::string_view label = "loader error";

void quote(const std::string& error, Finding& finding) {
  if (!has_loader_error(finding)) finding.evidence.push_back({std::string(label), fmt("\"{}\"", error)});
  finding.severity = Severity::error;
}

}  // namespace

bool has_loader_error(const Finding& finding) {
  return std::ranges::contains(finding.evidence, label, &Evidence::label);
}

void stand_in_for(const Gap& gap, Finding& finding) {
  const std::string& user = gap.load->shown(gap.user);
  quote(fmt("{}: {}", user, loader_error(gap)), finding);
  for (const char* rule :
       {"symbol-not-found", "symbol-version-not-found", "cxx-abi-mismatch", "library-shadowed"})
    finding.replaces.push_back({rule, user});
}

void stand_in_for(const Miss& miss, Finding& finding) {
  const bool is_elf = miss.load->input.binary->type() == FileType::elf;
  quote(miss.library().name + (is_elf ? ": cannot open shared object file" : " could not be found"), finding);
  finding.replaces.push_back({"library-not-found", miss.load->shown(miss.requester())});
}

}  // namespace cudalink
