#pragma once

// One interface to the simulated loaders of glibc, musl, Windows and macOS.

#include <memory>

#include <functional>
#include "cudalink/base/environment.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/loader/record.hpp"

namespace cudalink {

struct OpenOptions {
  std::size_t caller = 0;
  bool global = false;
  bool bind_now = true;
  // The name is a path of ours, such as Library::path(), rather than text that the target would pass.
  bool located = false;
  // Windows: the folders that AddDllDirectory added. Giving any selects Python's search order.
  Strings dll_folders;
};

// A simulated process. Nothing is run, mapped or changed.
class Process {
 public:
  virtual ~Process() = default;

  // dlopen. Returns the index of the new step. As in a real process, a step that fails leaves nothing loaded.
  virtual std::size_t open(const std::string& name, const OpenOptions& options) = 0;
  // Every path that a search for the name would try if none were taken, in order.
  virtual std::vector<Candidate> candidates(const std::string& name, std::size_t needed_by) const = 0;
  // Whether the process could load this file as a library.
  virtual bool accepts(const Binary& binary) const = 0;
  // Where users of this system keep libraries, whether or not the search goes there.
  virtual Strings usual_folders() const { return {}; }
  virtual std::unique_ptr<Process> clone() const = 0;

  // From now on a missing library of NVIDIA's driver stops no load, so that what would follow it is judged
  // too.
  void count_on_driver() { counts_on_driver_ = true; }

  const LoadRecord& record() const { return record_; }

 protected:
  LoadRecord record_;
  bool counts_on_driver_ = false;
};

// For a file that is still in its build: the folders that stand in for those where it will find its
// libraries.
using LinkFolders = std::function<Strings(const Library& user)>;

class ElfSystem;
class ForeignSystem;
class Rules;

// Starts processes, and keeps what they share: the loader's cache, folder listings and symbol bindings.
class Loader {
 public:
  // `settings` are VAR=VALUE. Windows and macOS processes get only those, as this shell is not theirs.
  Loader(BinaryStore& store, const Environment& environment, const Rules& rules, const Strings& settings);
  // With the built-in tables and no settings.
  Loader(BinaryStore& store, const Environment& environment);
  ~Loader();

  // Step 0 of the result is the start. A library stands in for the program, as it does for ldd.
  std::unique_ptr<Process> start(const std::string& path, const Binary& binary);
  // For the ELF processes that start from now on.
  void search_last(LinkFolders folders);
  ForeignSystem& foreign_system() const { return *foreign_; }

 private:
  std::unique_ptr<ElfSystem> elf_;
  std::unique_ptr<ForeignSystem> foreign_;
};

}  // namespace cudalink
