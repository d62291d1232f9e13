// --ignore, superseding and merging take findings away. None may take one that it was not meant for.

#include "cudalink/diagnose/triage.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <set>

#include "cudalink/diagnose/baseline.hpp"
#include "random.hpp"

using namespace cudalink;

namespace {

constexpr RuleId rules[] = {RuleId::library_not_found, RuleId::symbol_not_found, RuleId::no_visible_gpu};
constexpr Severity severities[] = {Severity::note, Severity::warning, Severity::error};
constexpr const char* files[] = {"app1", "app2", "app3", "app4"};
constexpr const char* causes[] = {"a", "b"};

Locations here() { return {.working_folder = "/project"}; }

Cases any_cases(Random& random, bool may_supersede) {
  Cases cases(1 + random.below(10));
  for (Case& each : cases) {
    each.rule = random.pick(rules);
    each.severity = random.pick(severities);
    each.subject.file = random.pick(files);
    each.cause.name = random.pick(causes);
    // A more exact cause stands in for a more general rule, never the other way round.
    if (may_supersede && each.rule != RuleId::no_visible_gpu && random.one_in(3))
      each.supersedes.push_back({RuleId::no_visible_gpu, random.one_in(2) ? "" : random.pick(files)});
  }
  return cases;
}

using Sighting = std::tuple<std::string, RuleId, std::string, Severity>;

std::multiset<Sighting> cases_in(const Findings& findings) {
  std::multiset<Sighting> all;
  for (const Finding& finding : findings) {
    for (const Case& each : finding.cases)
      all.emplace(finding.id, each.rule, each.subject.file, each.severity);
  }
  return all;
}

}  // namespace

TEST_CASE("ignoring one file keeps the others, under the same ids") {
  Random random(1);
  std::size_t ignored = 0;
  for (int round = 0; round < 2000; ++round) {
    const Cases cases = any_cases(random, true);
    const RuleId rule = random.pick(rules);
    const std::string file = random.pick(files);
    const Triage after = triage(cases, {.ignore = {fmt("{}:{}", rule_name(rule), file)}}, here());

    const auto is_ignored = [&](const Sighting& each) {
      return std::get<1>(each) == rule && std::get<2>(each) == file;
    };
    // As sets, since a cause has one more case for each symptom, and a symptom can be ignored too.
    const std::multiset<Sighting> before = cases_in(triage(cases, {}, here()).findings);
    std::set<Sighting> others(before.begin(), before.end());
    std::erase_if(others, is_ignored);
    const std::multiset<Sighting> left = cases_in(after.findings);
    CAPTURE(round);
    REQUIRE(std::ranges::includes(left, others));
    REQUIRE(std::ranges::none_of(left, is_ignored));
    ignored += after.ignored;
  }
  CHECK(ignored > 200);
}

TEST_CASE("merging loses no case and never lowers a severity") {
  Random random(2);
  for (int round = 0; round < 2000; ++round) {
    const Cases cases = any_cases(random, false);
    const Findings findings = triage(cases, {}, here()).findings;
    CAPTURE(round);
    REQUIRE(cases_in(findings).size() == cases.size());
    REQUIRE(std::ranges::is_sorted(findings, std::greater(), &Finding::severity));
    for (const Case& each : cases) {
      const auto has_its_cause = [&](const Finding& finding) {
        return finding.rule() == each.rule && finding.lead().cause.name == each.cause.name;
      };
      REQUIRE(std::ranges::count_if(findings, has_its_cause) == 1);
      const Finding& finding = *std::ranges::find_if(findings, has_its_cause);
      REQUIRE(finding.severity() >= each.severity);
      REQUIRE(contains(finding.files(here()), each.subject.file));
    }
  }
}

TEST_CASE("superseding never lowers the worst severity") {
  Random random(3);
  std::ptrdiff_t superseded = 0;
  for (int round = 0; round < 2000; ++round) {
    const Cases cases = any_cases(random, true);
    const Findings findings = triage(cases, {}, here()).findings;
    CAPTURE(round);
    REQUIRE(findings.front().severity() == std::ranges::max(cases, {}, &Case::severity).severity);
    const auto is_general = [](const Sighting& each) { return std::get<1>(each) == RuleId::no_visible_gpu; };
    superseded += std::ranges::count(cases, RuleId::no_visible_gpu, &Case::rule) -
                  std::ranges::count_if(cases_in(findings), is_general);
  }
  CHECK(superseded > 200);
}

TEST_CASE("a baseline leaves exactly the cases that it does not hold") {
  Random random(4);
  for (int round = 0; round < 1000; ++round) {
    const Cases before = any_cases(random, false);
    Baseline baseline{.path = "known.json", .working_folder = "/elsewhere"};
    for (const Case& each : before)
      baseline.entries.push_back({std::string(rule_name(each.rule)), each.severity, each.subject});

    Findings findings = triage(any_cases(random, false), {}, here()).findings;
    std::multiset<Sighting> expected = cases_in(findings);
    std::erase_if(expected, [&](const Sighting& now) {
      return std::ranges::any_of(before, [&](const Case& then) {
        return then.rule == std::get<1>(now) && then.subject.file == std::get<2>(now) &&
               then.severity >= std::get<3>(now);
      });
    });
    remove_known(baseline, here(), 0, findings);
    CAPTURE(round);
    REQUIRE(cases_in(findings) == expected);
  }
}
