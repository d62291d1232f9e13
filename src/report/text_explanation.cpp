// `explain`'s text.

#include <algorithm>

#include "cudalink/report/explanation.hpp"
#include "words/suspect_words.hpp"

namespace cudalink {
namespace {

using Tone = Style::Tone;

std::string sighting_text(const Sighting& sighting, bool with_line, const Style& style) {
  std::vector<Evidence> rows;
  if (sighting.error->code) rows.push_back({fmt("code {}", *sighting.error->code), sighting.error->name});
  for (const std::string& subject : sighting.subjects) {
    const std::string demangled = demangle(subject);
    if (demangled != subject || !sighting.text.contains(subject)) rows.push_back({"names", demangled});
  }
  if (!sighting.error->note.empty()) rows.push_back({"note", sighting.error->note});
  const std::string lead = sighting.error->is_inferred ? "read: " : "matched: ";
  return style(with_line ? fmt("line {}: ", with_commas(sighting.line)) : lead, Tone::faint) +
         style(fmt("\"{}\"", sighting.text)) + "\n" + details_text(rows, {}, style, "  ");
}

Cell verdict_of(const Suspect& suspect, bool is_likeliest) {
  if (suspect.verdict == Suspect::Verdict::confirmed) return {"confirmed", Tone::error};
  if (suspect.verdict == Suspect::Verdict::ruled_out) return {"ruled out", Tone::faint};
  return is_likeliest ? Cell{"likeliest", Tone::warning} : Cell{"possible", Tone::note};
}

std::string suspect_text(const Explanation& explanation, const Suspect& suspect, const Style& style) {
  const Cell verdict = verdict_of(suspect, &suspect == explanation.suspects.data());
  const Words words = words_for(explanation, suspect);
  const Tone tone = suspect.verdict == Suspect::Verdict::ruled_out ? Tone::plain : Tone::strong;
  return prose_text(words.message, style, tone,
                    {fmt("{}[{}]: ", verdict.text, suspect.cause->rule), verdict.tone}) +
         details_text(words.evidence, fix_texts_for(explanation, suspect), style, "  ") + "\n";
}

std::string conclusion(const Explanation& explanation) {
  const auto count = [&](std::optional<bool> confirmed) {
    return std::ranges::count(explanation.suspects, confirmed, &Suspect::confirmed);
  };
  if (explanation.scan == nullptr) {
    const auto clears_install = [](const Suspect& suspect) {
      return !suspect.is_inferred() && (suspect.cause->has(Need::source) || suspect.cause->has(Need::moment));
    };
    if (explanation.has_no_error()) return "If something fails all the same, run `cudalink doctor`.";
    return std::ranges::all_of(explanation.suspects, clears_install)
               ? "The install is not at fault."
               : "To confirm the cause, add --scan with the program, library or Python environment.";
  }
  if (explanation.suspects.empty()) {
    return fmt("cudalink knows no error in this text. The scan found {}.",
               explanation.other_findings.empty() ? "nothing wrong in what it examined"
                                                  : "the above, which may or may not be its cause");
  }
  const std::string counts =
      fmt("{} confirmed, {} ruled out, {} open", count(true), count(false), count(std::nullopt));
  return count(true) + count(std::nullopt) > 0
             ? counts
             : counts + ": the error came from other files, or under other variables (--env sets them)";
}

}  // namespace

std::string explanation_text(const Explanation& explanation, const Style& style) {
  std::string text;
  const bool with_lines =
      std::ranges::any_of(explanation.sightings, [](const Sighting& sighting) { return sighting.line > 1; });
  for (const Sighting& sighting : explanation.sightings) text += sighting_text(sighting, with_lines, style);
  if (!text.empty()) text += "\n";
  for (const Suspect& suspect : explanation.suspects) text += suspect_text(explanation, suspect, style);
  if (!explanation.other_findings.empty())
    text += (explanation.suspects.empty() ? "The scan found:\n\n" : "The scan also found:\n\n") +
            findings_text(explanation.scan->analysis, explanation.other_findings, style);
  return text + prose_text(conclusion(explanation), style);
}

}  // namespace cudalink
