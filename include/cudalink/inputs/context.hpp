#pragma once

#include <set>

#include "cudalink/inputs/mounts.hpp"
#include "cudalink/loader/process.hpp"
#include "cudalink/tables/toolkits.hpp"

namespace cudalink {

class PythonHosts;

// What the user asked for.
struct Request {
  Strings paths;
  Strings variables;  // VAR=VALUE
  std::string root;
  std::string python;  // an environment's prefix or interpreter
  Strings rule_folders;
  Strings gpus;
  std::string driver;
  bool no_launch = false;
  int launch_timeout = 30;  // seconds
  bool deep = false;
  bool require_cuda = false;
  Strings required_archs;
  bool require_ptx = false;
  bool forbid_surplus_archs = false;
  Strings build_folders;
  Strings link_records;
  // A machine without a driver or GPU fails, instead of passing as a build machine does.
  bool needs_gpu = false;
  Progress progress;
};

// The machine that is judged and the tables that judge it, for one run.
class Context {
 public:
  // Throws if an option is not valid.
  explicit Context(const Request& request);

  // The files in a folder that have a library's stem, shortest name first.
  const Strings& libraries_in(const std::string& folder, const std::string& stem);

  const Request request;
  const Rules rules;
  const Toolkits toolkits;
  const std::unique_ptr<Mounts> files;
  const Environment environment;
  BinaryStore store;
  Loader loader;
  // The Python environments that the run has met. Null until one is needed.
  std::shared_ptr<PythonHosts> python_hosts;

 private:
  std::map<std::string, std::map<std::string, Strings>> libraries_by_folder_;
};

}  // namespace cudalink
