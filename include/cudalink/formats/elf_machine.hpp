#pragma once

// One spelling of ELF's machine numbers for the reader and the loader.

#include <cstdint>
#include <string>

namespace cudalink {

// The name that Image::machine has for an ELF header's e_machine.
std::string elf_machine_name(std::uint16_t machine);

}  // namespace cudalink
