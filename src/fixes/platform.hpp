#pragma once

// All that the loader's findings say differently on Linux, Windows and macOS: the loader's words, and the
// fixes.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

struct SystemLibrary;

class Platform {
 public:
  virtual ~Platform() = default;

  // The error that the real loader gives.
  virtual std::string error_for(const Gap& gap) const = 0;
  // What the user sees of a library that is not found, where that needs explaining, and how sure the miss is.
  virtual void add_symptom(const Facts& facts, const Miss& miss, Finding& finding) const = 0;
  virtual std::string readable(std::string_view symbol) const { return demangle(symbol); }

  // Ends "install the package that provides it, or ".
  virtual std::string search_hint(const Miss& miss) const = 0;
  virtual std::string flag_against_undefined_symbols() const = 0;
  // Brings the first copy of each library onto the search path. The copies share a folder.
  virtual std::vector<Fix> fixes_by_finding(const Facts& facts,
                                            const std::vector<const Miss*>& misses) const = 0;
  // Makes the better copy of `library` win. That copy may be off the search path.
  virtual std::vector<Fix> fixes_by_preferring(const Facts& facts, const Load& load, std::size_t library,
                                               const Shadow& shadow) const = 0;
  // Takes the winner's entry out of the search. Empty if no command can.
  virtual std::optional<Fix> fix_by_removing(const Facts& facts, const Shadow& shadow) const = 0;
};

const Platform& linux_platform();
const Platform& windows_platform();
const Platform& macos_platform();

inline const Platform& platform_of(const Load& load) {
  const FileType format = load.input.binary->type();
  return format == FileType::pe      ? windows_platform()
         : format == FileType::macho ? macos_platform()
                                     : linux_platform();
}

// The table's remedy, for the load's machine.
Fix fix_by_installing(const SystemLibrary& package, const Load& load);

}  // namespace cudalink
