#pragma once

// The fixes that differ between Linux, Windows and macOS.

#include "building_blocks.hpp"

namespace cudalink {

using MissingLibraries = std::vector<const MissingLibrary*>;

// A fix that changes more files than this is too long to paste.
inline constexpr std::size_t most_steps = 4;

class Platform {
 public:
  virtual ~Platform() = default;

  // Ends "install the package that provides it, or ".
  virtual std::string search_hint(const MissingLibrary& missing) const = 0;
  virtual Arguments flags_against_undefined_symbols() const = 0;

  // Puts the first copy of each library on the search path. The copies share a folder.
  virtual Fixes fixes_by_finding(const Analysis& analysis, const MissingLibraries& libraries) const = 0;
  // Makes the better copy of `library` win. That copy may be off the search path.
  virtual Fixes fixes_by_preferring(const Analysis& analysis, const Library& library,
                                    const Shadow& shadow) const = 0;
  // Takes the winner's entry out of the search. Empty if no command can.
  virtual std::optional<Fix> fix_by_removing(const Analysis& analysis, const Shadow& shadow) const = 0;
};

std::string as_windows_spells(const Locations& locations, const std::string& path);

const Platform& linux_platform();
const Platform& windows_platform();
const Platform& macos_platform();

inline const Platform& platform_of(const Load& load) {
  if (load.format() == FileType::pe) return windows_platform();
  return load.format() == FileType::macho ? macos_platform() : linux_platform();
}

}  // namespace cudalink
