#include <algorithm>

#include "cudalink/machine/probe.hpp"

namespace cudalink {

DriverError DriverError::from(const Row& row) {
  return {row.version("code")->major_part(), row.text("name"), row.text("cause"), row.text("remedy")};
}

DriverError driver_error(const Rules& rules, int code) {
  const auto& errors = rules.all<DriverError>();
  const auto found = std::ranges::find(errors, code, &DriverError::code);
  if (found != errors.end()) return *found;
  return {code, "", "the driver reports an error that cudalink does not know",
          "look the number up under CUresult in cuda.h"};
}

std::string StepResult::describe(const Rules& rules) const {
  switch (status) {
    case Status::passed: return "passed";
    case Status::skipped: return "skipped: " + detail;
    case Status::wrong_values: return "the kernel ran but gave wrong values: " + detail;
    case Status::timed_out: return fmt("the driver hung in {}: no answer in {}", call, detail);
    case Status::crashed: return fmt("the driver crashed in {}: {}", call, detail);
    case Status::no_library: return "no usable NVIDIA driver library: " + detail;
    case Status::driver_error: break;
  }
  return fmt("{} (error {} from {}){}", driver_error(rules, code).cause, code, call,
             detail.empty() ? "" : ": " + detail);
}

}  // namespace cudalink
