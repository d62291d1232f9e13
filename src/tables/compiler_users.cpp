#include "cudalink/tables/compiler_users.hpp"

#include <algorithm>

#include "cudalink/base/error.hpp"

namespace cudalink {
namespace {

constexpr std::string_view tool_ids[] = {"nvcc",         "ptxas",          "cuda-headers",
                                         "libdevice",    "libnvvm",        "c-compiler",
                                         "c++-compiler", "python-headers", "host-compiler"};

}  // namespace

std::string_view tool_id(ToolKind kind) { return tool_ids[static_cast<int>(kind)]; }

ToolKind tool_named(std::string_view id) {
  const auto* found = std::ranges::find(tool_ids, id);
  if (found == std::end(tool_ids)) {
    throw Error::of_option("--rules", fmt(": there is no tool \"{}\"; the tools are {}", id,
                                          join(Strings(std::begin(tool_ids), std::end(tool_ids)), ", ")));
  }
  return static_cast<ToolKind>(found - std::begin(tool_ids));
}

CompilerUser CompilerUser::from(const Row& row) {
  CompilerUser user{.name = row.text("name"),
                    .distributions = row.list("distributions"),
                    .mentions = row.list("mentions"),
                    .unless = row.list("unless"),
                    .framework = row.text("framework"),
                    .purpose = row.text("purpose"),
                    .toolkits = row.list("toolkits"),
                    .takes_first = row.flag("takes_first"),
                    .blackwell_ptxas = row.list("blackwell_ptxas"),
                    .blackwell_sign = row.text("blackwell_sign"),
                    .releases = row.text("releases"),
                    .newest_cuda = row.version("newest_cuda"),
                    .on_windows = row.flag("on_windows"),
                    .own_compiler = row.text("own_compiler")};
  for (const std::string& id : row.list("tools")) user.tools.push_back(tool_named(id));
  return user;
}

}  // namespace cudalink
