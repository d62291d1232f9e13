#include <algorithm>

#include "../../fixes/link_fixes.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

std::string why_dropped(const Drop& drop) {
  if (drop.kind == Drop::Kind::unpulled)
    return "a linker takes only those members of an archive that some code names, and constructors do not "
           "count";
  switch (drop.load->library(drop.linked).binary->type()) {
    case FileType::pe: return "a Windows linker drops every import library that no code names";
    case FileType::macho: return "-dead_strip_dylibs dropped it, as no code names it";
    default:
      return "--as-needed dropped it, as no code names it; Debian's and Ubuntu's GCC add that flag unasked";
  }
}

void add_consequences(const Drop& drop, Finding& finding) {
  const auto& libraries = drop.libraries;
  const auto with_sign =
      std::ranges::find_if(libraries, [](const LostLibrary& each) { return !each.sign.empty(); });
  if (with_sign != libraries.end())
    finding.evidence.push_back({"registers by", demangle(with_sign->sign) + ", in a constructor"});
  const auto with_symptom = std::ranges::find_if(libraries, [](const LostLibrary& each) {
    return each.layout != nullptr && !each.layout->symptom.empty();
  });
  if (with_symptom != libraries.end())
    finding.evidence.push_back({"at run time", fmt("\"{}\"", with_symptom->layout->symptom)});
}

Finding finding_from_record(const Drop& drop) {
  const Load& load = *drop.load;
  const std::string& linked = load.shown(drop.linked);
  const bool is_static = drop.kind == Drop::Kind::unpulled;
  Finding finding{.confidence = drop.is_certain ? Confidence::proven : Confidence::inferred};
  Strings names;
  for (const LostLibrary& library : drop.libraries) {
    names.push_back(library.stands_for.empty()
                        ? library.name
                        : fmt("{}, which loads {}", library.name, join(library.stands_for, " and ")));
    finding.evidence.push_back(
        {"linked with", fmt("{} ({})", library.input->spelling, library.input->place())});
    if (!library.members.empty()) finding.evidence.push_back({"left out", join_first(library.members, 5)});
    if (!is_static && !library.path.empty()) finding.evidence.push_back({"does not load", library.path});
  }
  const bool loses_cuda = std::ranges::any_of(drop.libraries, &LostLibrary::is_cuda_backend);
  finding.message = fmt("{} {}: the linker{} {} {}", load.input.shown,
                        loses_cuda ? "will never see a GPU" : "lacks what a library would have registered",
                        drop.linked == load.root() ? "" : " of " + base_name(linked),
                        is_static ? "left out the registration in" : "dropped", join(names, " and "));
  finding.evidence.push_back({"cause", why_dropped(drop)});
  // Every program that loads the library has lost the same, and one change cures them all.
  finding.cause = fmt("{} {}", load.library(drop.linked).binary->index(), join(names, " "));
  return finding;
}

std::optional<Finding> finding_from_closure(const Facts& facts, const Drop& drop) {
  const Load& load = *drop.load;
  const bool required = facts.request.require_cuda;
  if (!required && (!load.is_program() || drop.kind == Drop::Kind::unasked)) return std::nullopt;
  Strings names;
  for (const LostLibrary& library : drop.libraries) names.push_back(library.name);
  // The linked file keeps no trace of a drop, so it may have been meant for the CPU.
  return Finding{
      .severity = required                 ? Severity::error
                  : load.input.was_named() ? Severity::warning
                                           : Severity::note,
      .confidence = required ? Confidence::proven : Confidence::inferred,
      .message = fmt("{} will never see a GPU: nothing loads {}", load.input.shown, join(names, " or ")),
      .evidence = {{"loads", load.shown(drop.backend->core)},
                   {"does not load", join(drop.backend->files, ", ")},
                   drop.kind == Drop::Kind::unasked
                       ? Evidence{"cause", fmt("the link never asks for it ({})", drop.record)}
                       : Evidence{"likely cause", why_dropped(drop)}}};
}

}  // namespace

void check_backend_not_linked(const Facts& facts, Findings& findings) {
  if (!facts.gate) return;
  for (const Drop& drop : facts.gate->drops) {
    auto finding = drop.backend == nullptr ? finding_from_record(drop) : finding_from_closure(facts, drop);
    if (!finding) continue;
    finding->rule = "backend-not-linked";
    finding->file = drop.load->input.shown;
    finding->fixes = fixes_by_linking(facts, drop);
    finding->replaces = {{"no-device-code", finding->file}};
    add_consequences(drop, *finding);
    findings.push_back(std::move(*finding));
  }
}

}  // namespace cudalink
