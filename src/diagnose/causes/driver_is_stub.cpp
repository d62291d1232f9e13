// The libcuda.so.1 that wins is the toolkit's link-time stub.

#include "../severities.hpp"
#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

void check_driver_is_stub(const Analysis& analysis, Cases& cases) {
  if (!analysis.machine) return;
  const auto& [stack, launch, target] = *analysis.machine;
  const bool launch_met_stub = launch.start_gave(driver_code::stub);
  const auto add = [&](const std::string& path, const DriverLibrary* library, Severity severity,
                       bool is_confirmed) {
    cases.push_back({.rule = RuleId::driver_is_stub,
                     .severity = severity,
                     .confidence = is_confirmed ? Confidence::confirmed : Confidence::proven,
                     .subject = {.file = path},
                     .cause = {.path = path},
                     .problem = DriverIsStub{library}});
  };

  const Severity on_build_machine = severity_without_gpu(analysis, Severity::warning);
  bool is_in_files = false;
  for (const DriverLibrary& library : stack.libraries) {
    const bool is_confirmed = launch_met_stub && library.real_path == launch.probe->library;
    if (library.kind != DriverLibrary::Kind::stub && !is_confirmed) continue;
    is_in_files = true;
    // Build machines put the stub in a variable so that programs start. In a file's own tag, it ships.
    const bool ships = !library.file.place.owner.empty();
    if (!ships && analysis.python && target.described) continue;
    const bool hides_driver = !library.shadow.better.path.empty();
    add(library.file.path, &library, ships || hides_driver ? Severity::error : on_build_machine,
        is_confirmed);
  }
  if (launch_met_stub && !is_in_files && !target.described)
    add(launch.probe->library, nullptr, on_build_machine, true);
}

}  // namespace cudalink
