// The native files of an environment that use CUDA, apart from the frameworks' and NVIDIA's own. Those are
// reached through the imports that load them.
#pragma once

#include "cudalink/python/host.hpp"

namespace cudalink {

Strings find_extension_files(const PythonHost& host);

}  // namespace cudalink
