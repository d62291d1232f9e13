#pragma once

// Libraries that are absent now, but that installing a package's requirements would add.

#include "cudalink/loader/record.hpp"

namespace cudalink {

namespace found_by {
inline constexpr std::string_view requirement = "Requires-Dist";
}  // namespace found_by

// The library as an assumed one, if a requirement of the package that needs it would install it;
// `file.place.entry` is that requirement. Ask before searching: a copy that this machine happens to have is
// not the one that the installed package would get.
std::optional<Library> promised_library(const FileSystem& files, const LoadRecord& record,
                                        const std::string& name, std::size_t needed_by,
                                        const std::vector<Candidate>& candidates);

inline bool is_promised(const Library& library) { return library.file.place.rule == found_by::requirement; }

// A path inside a package may lead on into the environment that the package is checked against.
Candidate settled(const FileSystem& files, Candidate file);

}  // namespace cudalink
