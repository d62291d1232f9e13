#include "../../fixes/search_path.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

Finding refused(const Load& load, const std::string& file, const std::string& argument, Severity severity,
                Confidence confidence) {
  return {.rule = "executable-stack",
          .severity = severity,
          .confidence = confidence,
          .file = file,
          .message = fmt("{} asks for an executable stack, so glibc {} will not open it with dlopen",
                         base_name(file), load.record().glibc->text()),
          .evidence = {{"at run time",
                        "\"cannot enable executable stack as shared object requires: Invalid argument\""},
                       {"usual cause", "an assembly file without a .note.GNU-stack section"}},
          .fixes = {{"clear the request (patchelf 0.18 or later)", "patchelf --clear-execstack " + argument},
                    {"link it again with", "-Wl,-z,noexecstack"}}};
}

}  // namespace

void check_executable_stack(const Facts& facts, Findings& findings) {
  for (const Miss& miss : facts.misses) {
    const auto& rejection = miss.library().rejection;
    if (rejection && rejection->kind == Rejection::Kind::executable_stack) {
      findings.push_back(refused(*miss.load, rejection->file.path, path_argument(rejection->file.path),
                                 severity_in(facts, miss.stage, true), Confidence::proven));
    }
  }
  for (const Load& load : facts.loads) {
    if (!load.alone || load.record().glibc < Version(2, 41)) continue;
    for (const std::size_t index : load.record().steps[load.own_step].closure) {
      if (!load.library(index).is_loaded() || !load.library(index).binary->image().executable_stack) continue;
      // A program that links the library still starts, so it is an error only where dlopen is the rule.
      const bool is_opened = traits_of(facts.rules, load.input.path).plug_in ||
                             framework_of_part(facts.rules, load.input.path) != nullptr ||
                             is_host_module(facts.rules, *load.input.binary);
      findings.push_back(refused(load, load.shown(index), file_argument(load, index),
                                 is_opened ? Severity::error : Severity::warning, Confidence::inferred));
    }
  }
}

}  // namespace cudalink
