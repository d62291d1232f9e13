#pragma once

// What this machine's driver answered.

#include "cudalink/kernels/gpu.hpp"

namespace cudalink {

// The driver API's codes that have a cause of their own.
namespace driver_code {
inline constexpr int stub = 34;
inline constexpr int no_device = 100;
inline constexpr int no_image = 209;
inline constexpr int jit_missing = 221;
inline constexpr int ptx_too_new = 222;
inline constexpr int jit_disabled = 223;
inline constexpr int module_mismatch = 803;
inline constexpr int compat_unsupported = 804;
}  // namespace driver_code

struct DriverError {
  static constexpr std::string_view table = "driver_errors";
  static DriverError from(const Row& row);

  int code = 0;
  std::string name;
  std::string cause;
  std::string remedy;
};

// A code that the table lacks gets a row that says so.
DriverError driver_error(const Rules& rules, int code);

struct StepResult {
  enum class Status { skipped, passed, driver_error, wrong_values, timed_out, crashed, no_library };

  Status status = Status::skipped;
  int code = 0;
  std::string call;    // the driver function that failed
  std::string detail;  // the driver's log, the signal, or why it was skipped

  bool passed() const { return status == Status::passed; }
  bool failed() const { return status != Status::passed && status != Status::skipped; }
  bool has_code(int wanted) const { return status == Status::driver_error && code == wanted; }
  bool jit_is_unavailable() const {
    return has_code(driver_code::jit_missing) || has_code(driver_code::jit_disabled);
  }
};

struct ProbedDevice {
  Gpu gpu;
  StepResult sass;
  StepResult jit;
};

struct ProbeResult {
  StepResult start;  // loading the driver and listing its GPUs
  std::string library;
  std::optional<Driver> driver;
  std::vector<ProbedDevice> devices;
};

}  // namespace cudalink
