#pragma once

#include "cudalink/inputs/inputs.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {

struct Extension;
struct Framework;

// A step of a simulated process that matters to the scanned file.
struct Stage {
  std::size_t step = 0;
  // Set for a library that is opened only when it is first used.
  const RunTimeLibrary* run_time = nullptr;
  std::size_t opener = 0;
};

// A scanned file in the process that would hold it.
struct Load {
  Input input;
  std::shared_ptr<Process> process;
  std::size_t own_step = 0;
  std::vector<Stage> stages;
  // A library with no known program, which may lean on whatever loads it.
  bool alone = false;
  // In a Python environment: the framework that is imported first or that the file belongs to, and the
  // package of any other file.
  const Framework* framework = nullptr;
  const Extension* extension = nullptr;
  // It lacks a library, but its package is made to work without it.
  bool spare = false;

  const LoadRecord& record() const { return process->record(); }
  const Library& library(std::size_t index) const { return record().libraries[index]; }
  const LoadStep& step(const Stage& stage) const { return record().steps[stage.step]; }
  std::size_t root() const { return record().steps[own_step].root; }
  bool is_program() const { return input.binary->image().kind == Image::Kind::program; }
  // What all stages load, each once, in order.
  std::vector<std::size_t> loaded() const;
  // The library of this stem that a stage asks for, found or not.
  std::optional<std::size_t> find(const std::string& stem) const;
  // The scanned file as the user spelt it, or the path of another.
  const std::string& shown(std::size_t index) const;
};

// One for each input that a loader could load.
std::vector<Load> simulate_loads(Context& context, const std::vector<Input>& inputs);
// Adds a stage for each library that, by the dlopen table, a loaded one opens.
void open_run_time_libraries(Context& context, Load& load);
void open_run_time_library(Context& context, Load& load, const RunTimeLibrary& row, std::size_t opener);
// Whether only a host, such as Python, can load this library, and does so with dlopen.
bool is_host_module(const Rules& rules, const Binary& binary);

}  // namespace cudalink
