#include "cudalink/diagnose/checks.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

const char* remedy_for(const Error& error) {
  if (error.reason() == Error::Reason::unsafe_path)
    return "do not unpack or install it; get it from a source that you trust";
  if (error.reason() == Error::Reason::over_limit)
    return "if the file is sound, leave it out of the scan; if not, get or build it again";
  return "download, unpack or build it again, and check that the disk is not full";
}

}  // namespace

void check_damaged_file(const Facts& facts, Findings& findings) {
  for (const auto* problems : {&facts.inputs.problems, &facts.damaged_libraries}) {
    for (const auto& [file, error] : *problems) {
      if (error.kind() != Error::Kind::damaged && problems == &facts.inputs.problems) continue;
      findings.push_back(
          {.rule = "damaged-file",
           .file = file,
           .message = fmt("{}: {}", file, error.what()),
           .fixes = {{remedy_for(error)}},
           .cause = file,
           .replaces = {{"no-device-code", file}, {"library-unloadable", absolute_path(file)}}});
    }
  }
}

}  // namespace cudalink
