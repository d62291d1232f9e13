#include "cudalink/report/sarif.hpp"

#include <nlohmann/json.hpp>

#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"
#include "cudalink/report/json.hpp"
#include "cudalink/tables/causes.hpp"

namespace cudalink {
namespace {

constexpr std::string_view schema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

// In a SARIF message, braces are placeholders and [text](target) is a link.
Json message(const Strings& lines) {
  Strings escaped;
  for (const std::string& line : lines) {
    std::string text = replace_all(replace_all(printable(line), "{", "{{"), "}", "}}");
    if (text.contains("]("))
      text = replace_all(replace_all(replace_all(text, "\\", "\\\\"), "[", "\\["), "]", "\\]");
    escaped.push_back(std::move(text));
  }
  return {{"text", join(escaped, "\n")}};
}

// Services look a relative address up in the repository, so files below the working folder get one.
std::string uri_of(const std::string& file) {
  std::string path = tidy_path(file);
  const std::string here = tidy_path(absolute_path("."));
  if (here != "/" && path != here && is_inside(path, here)) path.erase(0, here.size() + 1);
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").contains(letter);
    uri += plain ? std::string(1, letter) : fmt("%{:02X}", byte);
  }
  return uri;
}

Json locations(const std::string& file) {
  Json location;
  location["physicalLocation"]["artifactLocation"]["uri"] = uri_of(file);
  return Json::array({location});
}

Json rule_json(const Cause& cause) {
  return {{"id", cause.rule},
          {"shortDescription", message({cause.summary})},
          {"fullDescription", message({cause.details.empty() ? cause.summary : cause.details})},
          {"help", message(cause.fixes.empty() ? Strings{cause.summary} : cause.fixes)}};
}

Json result_json(const Finding& finding, const Request& request) {
  Strings lines{finding.message};
  for (const auto& [label, text] : finding.evidence) lines.push_back(label + ": " + text);
  for (const auto& [description, command] : finding.fixes)
    lines.push_back("fix: " + description + (command.empty() ? "" : ": " + command));
  // Services drop a result that has no place, as one about the driver may.
  const std::string& file = !finding.file.empty()    ? finding.file
                            : !request.paths.empty() ? request.paths.front()
                                                     : request.python;
  return {{"ruleId", finding.rule},
          {"level", severity_name(finding.severity)},
          {"message", message(lines)},
          {"locations", locations(file.empty() ? "." : file)},
          {"properties",
           {{"confidence", confidence_name(finding.confidence)}, {"fixes", fixes_json(finding.fixes)}}}};
}

Json invocation_json(const Report& report) {
  Json notices = Json::array();
  for (const auto& [file, error] : report.facts.inputs.problems) {
    notices.push_back({{"level", "error"},
                       {"message", message({fmt("{}: {}", file, error.what())})},
                       {"locations", locations(file)}});
  }
  Strings unchecked = report.unchecked();
  if (report.facts.launch.status == Launch::Status::skipped)
    unchecked.push_back("launch test skipped: " + report.facts.launch.reason);
  for (const std::string& line : unchecked)
    notices.push_back({{"level", "note"}, {"message", message({line})}});
  return {{"executionSuccessful", !report.is_incomplete()}, {"toolExecutionNotifications", notices}};
}

}  // namespace

std::string report_sarif(const Report& report, std::string_view version) {
  Json run;
  Json& driver = run["tool"]["driver"] = {{"name", "cudalink"}, {"version", version}};
  for (const Cause& cause : report.facts.rules.all<Cause>()) driver["rules"].push_back(rule_json(cause));
  run["invocations"].push_back(invocation_json(report));
  run["results"] = Json::array();
  for (const Finding& finding : report.findings)
    run["results"].push_back(result_json(finding, report.facts.request));
  run["properties"] = {{"verdict", report.verdict()}, {"ignored", report.ignored}};
  return json_text({{"$schema", schema}, {"version", "2.1.0"}, {"runs", Json::array({run})}});
}

}  // namespace cudalink
