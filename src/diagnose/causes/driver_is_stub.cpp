#include "../../fixes/search_path.hpp"
#include "../driver_state.hpp"

namespace cudalink {
namespace {

Finding stub_finding(const std::string& path, Severity severity) {
  return {.rule = "driver-is-stub",
          .severity = severity,
          .file = path,
          .message = "libcuda.so.1 is the toolkit's link-time stub, which cannot reach a GPU",
          .evidence = {{"at run time", "\"CUDA driver is a stub library\" (error 34)"}},
          .cause = path};
}

}  // namespace

void check_driver_is_stub(const Facts& facts, Findings& findings) {
  const bool confirmed = driver_start_gave(facts, driver_code::stub);
  bool any = false;
  for (const DriverLibrary& library : facts.driver_stack.libraries) {
    if (library.kind != DriverLibrary::Kind::stub &&
        (!confirmed || library.real_path != facts.launch.probe->library))
      continue;
    any = true;
    // Build machines put the stub in a variable so that programs start. In a file's own tag, it ships.
    const bool ships = !library.file.place.owner.empty();
    const bool hides_driver = !library.shadow.better.path.empty();
    Finding finding = stub_finding(library.file.path, ships || hides_driver
                                                          ? Severity::error
                                                          : severity_without_gpu(facts, Severity::warning));
    if (confirmed && library.real_path == facts.launch.probe->library)
      finding.confidence = Confidence::confirmed;
    finding.evidence.push_back({"wins", describe_find(library.file)});
    if (hides_driver) finding.evidence.push_back({"the driver", describe_find(library.shadow.better)});
    if (auto removal = fix_by_removing(facts, library.shadow)) finding.fixes.push_back(*removal);
    finding.fixes.push_back(
        {"delete the libcuda.so.1 that leads to the stub, and give the stubs folder only to the linker, with "
         "-L"});
    findings.push_back(std::move(finding));
  }
  if (confirmed && !any && !facts.target.described) {
    Finding& finding = findings.emplace_back(
        stub_finding(facts.launch.probe->library, severity_without_gpu(facts, Severity::warning)));
    finding.confidence = Confidence::confirmed;
    finding.fixes = {{driver_error(facts.rules, driver_code::stub).remedy}};
  }
}

}  // namespace cudalink
