// What a scan must do and have, for each of the needs in rules/causes.json.

#include "scan_limits.hpp"

#include <algorithm>

#include "cudalink/python/inventory.hpp"

namespace cudalink {
namespace {

// Why the scan could not check a need of rules/causes.json; empty if it could.
std::string_view obstacle(const Facts& facts, const std::string& need) {
  const auto unless = [](bool is_met, std::string_view reason) { return is_met ? "" : reason; };
  const Target& target = facts.target;
  if (need == "framework")
    return unless(facts.python || !facts.backends.empty(),
                  "nothing that was scanned loads a framework that cudalink knows");
  if (need == "extensions" && facts.python) {
    const auto imports = [](const Framework* each) {
      return !each->imports.process || each->imports.succeeded();
    };
    return unless(std::ranges::all_of(facts.python->frameworks, imports),
                  "a framework cannot be imported, so its extensions were not checked");
  }
  if (need == "extensions" &&
      std::ranges::any_of(facts.loads, [](const Load& load) { return load.extension != nullptr; }))
    return "";
  if (need == "environment" || need == "extensions" || need == "release")
    return unless(facts.python != nullptr, "give --scan the Python environment");
  if (need == "gpu" && facts.kernels.files.empty()) return "nothing that was scanned holds or loads a kernel";
  if (need == "gpu") return unless(!target.gpus.empty(), "there is no GPU to judge for; name one with --gpu");
  if (need == "driver") {
    return unless(
        target.driver || std::ranges::any_of(target.gpus, [](const Gpu& gpu) { return !!gpu.driver; }),
        "the driver's version is not known; name it with --driver");
  }
  if (need == "machine")
    return unless(facts.launch.probe && !target.described, "this machine's driver was not asked");
  if (need == "launch")
    return unless(facts.launch.status == Launch::Status::passed, "no test kernel ran on this machine");
  if (need == "build") return "`cudalink scan --require-archs` checks it";
  return "built files do not show it";
}

}  // namespace

Strings scan_limits(const Facts& facts, const Suspect& suspect) {
  Strings limits;
  for (const std::string& need : suspect.cause->needs) {
    if (const std::string_view reason = obstacle(facts, need); !reason.empty()) limits.emplace_back(reason);
  }
  for (const Sighting& sighting : suspect.sightings) {
    const KnownError& error = *sighting.error;
    if (contains(suspect.cause->needs, "release") && !error.by_release)
      add_once(limits, "no table says which releases have it");
    const auto prints_it = [&](const Framework* each) { return each->row->name == error.framework; };
    if (facts.python && !error.framework.empty() && std::ranges::none_of(facts.python->frameworks, prints_it))
      add_once(limits, fmt("this environment has no {}", error.framework));
  }
  return limits;
}

void fit_request(const Explanation& explanation, Request& request) {
  const auto any_needs = [&](const std::string& need) {
    return std::ranges::any_of(explanation.suspects,
                               [&](const Suspect& suspect) { return contains(suspect.cause->needs, need); });
  };
  const auto rule_of = [](const Suspect& suspect) { return suspect.cause->rule; };
  request.require_cuda =
      any_needs("framework") || std::ranges::contains(explanation.suspects, "no-device-code", rule_of);
  request.needs_gpu = any_needs("machine") || any_needs("launch") ||
                      std::ranges::contains(explanation.suspects, "driver-is-stub", rule_of);
  request.no_launch = request.no_launch || !(request.needs_gpu || any_needs("gpu") || any_needs("driver"));
  // An environment is judged as doctor judges it.
  if (request.paths.empty()) {
    request.require_cuda = false;
    request.needs_gpu = true;
  }
}

}  // namespace cudalink
