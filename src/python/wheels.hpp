#pragma once

// A wheel that is judged against an environment without being installed in it.

#include "cudalink/python/host.hpp"

namespace cudalink {

// Whether the file lies in a wheel of the framework itself, which would take the installed copy's place.
bool wheel_replaces(const Framework& framework, const Input& input);
// Fills in the name, version and requirements of an extension that lies in a wheel.
void describe_from_wheel(const PythonHost& host, Extension& extension);

}  // namespace cudalink
