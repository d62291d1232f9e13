// Services and scripts follow a finding from run to run by its id, so the id may depend only on its cause.

#include "finding_id.hpp"

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

// Many packages have a _C.so, so the package is part of a file's name. Other folders are not, as checkouts
// move.
std::string portable_name(const CauseKey& cause, const Locations& locations) {
  if (cause.path.empty()) return "";
  const std::string path = fold_dots(locations.absolute(cause.path));
  // A library is reached through several links, and its SONAME is the one name that they share.
  const bool has_soname = cause.binary != nullptr && !cause.binary->image().soname.empty();
  std::string name = base_name(has_soname ? cause.binary->image().soname : path);

  constexpr std::string_view packages = "-packages/";
  const std::size_t start = path.rfind(packages);
  if (start == std::string::npos) return name;
  return join_path(folder_of(path.substr(start + packages.size())), name);
}

// FNV-1a. Ids are stored, so they cannot come from std::hash, which may change.
std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash;
}

}  // namespace

std::string finding_id(const Case& found, const Locations& locations) {
  const std::string identity =
      fmt("{}\n{}\n{}", rule_name(found.rule), found.cause.name, portable_name(found.cause, locations));
  return fmt("{:016x}", stable_hash(identity));
}

}  // namespace cudalink
