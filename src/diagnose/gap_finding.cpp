#include "gap_finding.hpp"

#include "../fixes/platform.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {

std::string what_is_missing(const Gap& gap) {
  if (!gap.versions.empty())
    return fmt("version{} {}", gap.versions.size() > 1 ? "s" : "", join_first(gap.versions, 3));
  const std::string first = platform_of(*gap.load).readable(gap.symbols.front()->name);
  return gap.symbols.size() == 1 ? first
                                 : fmt("{} and {}", first, count_of(gap.symbols.size() - 1, "more symbol"));
}

std::string loader_error(const Gap& gap) { return platform_of(*gap.load).error_for(gap); }

Finding gap_finding(const Facts& facts, const Gap& gap, std::string rule, const std::string& reason) {
  const Load& load = *gap.load;
  const std::string& user = load.shown(gap.user);
  Finding finding{.rule = std::move(rule),
                  .severity = severity_in(facts, gap.stage, gap.at_load),
                  .confidence = gap.certain ? Confidence::proven : Confidence::inferred,
                  .file = user,
                  .message = fmt("{} {}: {}", gap.user == load.root() ? user : base_name(user),
                                 gap.at_load ? "will not load" : "loads, but a call will fail", reason),
                  .cause = std::to_string(load.library(gap.user).binary->index())};
  if (gap.is_bound_to_provider) finding.cause += " " + load.library(*gap.provider).path();
  if (gap.user != load.root()) finding.evidence.push_back({"loaded as", describe_chain(load, gap.user)});
  add_slice_evidence(load, finding);
  add_opener_evidence(load, gap.stage, finding);
  finding.evidence.push_back({"at run time", fmt("\"{}\"", loader_error(gap))});
  if (gap.versions.empty() && gap.symbols.size() > 1) {
    Strings others;
    for (std::size_t i = 1; i < gap.symbols.size(); ++i)
      others.push_back(i <= 3 ? platform_of(load).readable(gap.symbols[i]->name) : "");
    finding.evidence.push_back({"also missing", join_first(others, 3)});
  }
  return finding;
}

}  // namespace cudalink
