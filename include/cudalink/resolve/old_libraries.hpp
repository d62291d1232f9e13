// Holds the release of cuDNN, NCCL and the like that really loads against what its users require.
#pragma once

#include "cudalink/inputs/unexamined.hpp"
#include "cudalink/resolve/copies.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {

class PythonHosts;

struct OldLibrary {
  const Load* load = nullptr;
  std::size_t index = 0;
  const Product* product = nullptr;
  Version release;
  const Distribution* wheel = nullptr;  // that it comes from, if one does
  const Installation* installation = nullptr;
  const Distribution* user = nullptr;
  Requirement requirement;
  bool is_condas = false;  // the requirement
  Version needed;
  // An installed copy that is new enough, and loses the search.
  std::optional<Shadow> shadow;

  const Library& library() const { return load->library(index); }
};

// One for each library and package that uses it.
std::vector<OldLibrary> find_old_libraries(Context& context, const PythonHosts& hosts, const Loads& loads,
                                           Unexamined& unexamined);

}  // namespace cudalink
