// Notes, since most programs never meet these.

#include "../../fixes/installer.hpp"

namespace cudalink {

void check_framework_version_defect(const Facts& facts, Findings& findings) {
  if (!facts.python) return;
  for (const Framework* framework : facts.python->frameworks) {
    const auto release = release_in(framework->version);
    std::vector<const FrameworkDefect*> defects;
    Version cured;
    for (const FrameworkDefect& defect : facts.rules.all<FrameworkDefect>()) {
      if (defect.framework != framework->row->name || !release || release < defect.first_release ||
          *release >= defect.fixed_in)
        continue;
      defects.push_back(&defect);
      cured = std::max(cured, defect.fixed_in);
    }
    for (const FrameworkDefect* defect : defects) {
      Finding finding{.rule = "framework-version-defect",
                      .severity = Severity::note,
                      .file = framework->folder(),
                      .message = fmt("{} {}", framework->label(), defect->cause),
                      .evidence = {{"at run time", fmt("\"{}\"", defect->error)}},
                      .fixes = {{fmt("if you meet that error, upgrade to {} {} or later",
                                     framework->row->name, cured.text())}}};
      if (framework->host->format != FileType::macho)
        finding.fixes.front().command =
            fixes_by_cuda_build(facts, *framework, Installer::Mode::again, cured).back().command;
      if (!defect->workaround.empty()) finding.fixes.push_back({defect->workaround});
      findings.push_back(std::move(finding));
    }
  }
}

}  // namespace cudalink
