#pragma once

#include <cstdint>
#include <fstream>

#include "cudalink/base/error.hpp"
#include "cudalink/base/file_system.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {

// Each target defines this. A refusal, as an Error, is a right answer; anything else that escapes is a fault.
void fuzz(std::string_view bytes);

// Writes the bytes to the working directory, and returns the file's path.
inline std::string as_file(std::string_view bytes, const std::string& name = "input") {
  // ext4 writes a file out to disk when it is truncated and closed, but not a new one.
  std::remove(name.c_str());
  std::ofstream(name, std::ios::binary) << bytes;
  return absolute_path(name);
}

}  // namespace cudalink

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  cudalink::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const cudalink::Error&) {
  return 0;
}
