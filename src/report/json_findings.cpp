// Findings and their fixes, as all JSON outputs hold them.

#include <set>

#include <nlohmann/json.hpp>

#include "cudalink/fixes/fixes.hpp"
#include "cudalink/report/json.hpp"

namespace cudalink {
namespace {

Json subjects_json(const Finding& finding) {
  Json list = Json::array();
  std::set<std::tuple<std::string, std::string, std::string, Strings, Strings>> listed;
  for (const Case& found : finding.cases) {
    const Subject& subject = found.subject;
    if (!listed.emplace(subject.file, subject.scanned, subject.library, subject.symbols, subject.gpus).second)
      continue;
    list.push_back({{"file", subject.file},
                    {"severity", severity_name(found.severity)},
                    {"scanned", text_or_null(subject.scanned)},
                    {"package", text_or_null(subject.package)},
                    {"library", text_or_null(subject.library)},
                    {"symbols", subject.symbols},
                    {"gpus", subject.gpus}});
  }
  return list;
}

}  // namespace

Json fixes_json(const std::vector<FixText>& fixes) {
  Json list = Json::array();
  for (const auto& [description, command] : fixes)
    list.push_back({{"description", description}, {"command", command}});
  return list;
}

Json fixes_json(const Fixes& fixes) {
  Json list = Json::array();
  for (const Fix& fix : fixes) {
    const auto [description, command] = text_of(fix);
    list.push_back({{"description", description},
                    {"command", command},
                    {"kind", kind_name(command.empty() ? Fix::Kind::advice : fix.kind)},
                    {"changes", changes_name(fix.changes)}});
  }
  return list;
}

Json evidence_json(const std::vector<Evidence>& evidence) {
  Json list = Json::array();
  for (const auto& [label, text] : evidence) list.push_back(label + ": " + text);
  return list;
}

Json findings_json(const Analysis& analysis, const Findings& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    const Words words = words_for(analysis, finding);
    list.push_back({{"id", finding.id},
                    {"rule", rule_name(finding.rule())},
                    {"severity", severity_name(finding.severity())},
                    {"confidence", confidence_name(finding.confidence())},
                    {"file", finding.file()},
                    {"files", finding.files(analysis.locations)},
                    {"package", text_or_null(finding.lead().subject.package)},
                    {"message", words.message},
                    {"evidence", evidence_json(words.evidence)},
                    {"fixes", fixes_json(fixes_for(analysis, finding))},
                    {"subjects", subjects_json(finding)}});
  }
  return list;
}

}  // namespace cudalink
