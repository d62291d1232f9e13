#pragma once

#include "cudalink/resolve/load.hpp"
#include "cudalink/tables/rules.hpp"

namespace cudalink {

// A library that asks for an executable stack, which glibc refuses to dlopen from 2.41 on. It was scanned
// without its program, so whether it is opened in that way can only be guessed.
struct ExecutableStack {
  const Load* load = nullptr;
  std::size_t library = 0;
  bool is_always_opened = false;  // it is a plug-in, a module or a framework's part
};

std::vector<ExecutableStack> find_executable_stacks(const Rules& rules, const Loads& loads);

}  // namespace cudalink
