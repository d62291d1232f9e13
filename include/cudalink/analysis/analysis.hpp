#pragma once

// All that one run finds out. Checks read it, and do no I/O of their own.

#include "cudalink/link/backends.hpp"
#include "cudalink/machine/driver_stack.hpp"
#include "cudalink/machine/target.hpp"
#include "cudalink/resolve/missing_libraries.hpp"
#include "cudalink/resolve/unresolved_symbols.hpp"

namespace cudalink {

struct GateFacts;
struct PythonFacts;

// A line of the summary that opens a report on an environment.
struct OverviewLine {
  std::string label;
  std::string text;
};

struct Facts {
  explicit Facts(const Context& context) : context(context), request(context.request), rules(context.rules) {}
  // Several members point into `loads`.
  Facts(const Facts&) = delete;
  Facts& operator=(const Facts&) = delete;

  // Whether the file's libraries, versions and the symbols bound at load are all there.
  bool would_load(const Load& load) const;
  // The scanned files and the libraries that they load.
  std::size_t file_count() const;

  const Context& context;
  const Request& request;
  const Rules& rules;

  Inputs inputs;
  std::vector<Load> loads;
  std::vector<Miss> misses;
  std::vector<Gap> gaps;
  std::vector<MixedRelease> mixed_releases;
  std::vector<FileProblem> damaged_libraries;

  std::vector<Backend> backends;
  KernelFacts kernels;
  Target target;
  DriverStack driver_stack;
  Launch launch;
  std::shared_ptr<const GateFacts> gate;      // null until add_cuda_facts
  std::shared_ptr<const PythonFacts> python;  // null unless an environment is inspected
  std::vector<OverviewLine> overview;

  // What was left out or assumed, in words.
  Strings unchecked;
};

// For `tree`: what the loader would do.
std::unique_ptr<Facts> gather_loader_facts(Context& context);
// For `scan`: everything.
std::unique_ptr<Facts> gather_scan_facts(Context& context);
// For `probe`: this machine's driver and GPUs.
std::unique_ptr<Facts> gather_machine_facts(Context& context);

// The two halves of a scan, for a command that makes its own inputs and loads.
void add_loader_facts(Context& context, Facts& facts);
void add_cuda_facts(Context& context, Facts& facts);

}  // namespace cudalink
