// Runs the loader model's dlopen, for comparison with a real program that makes the same calls.
// Usage: simulate_dlopen PROGRAM [CALLER local|global NAME]...    CALLER is a file's base name.

#include <cstdio>

#include "cudalink/base/path.hpp"
#include "cudalink/loader/process.hpp"
#include "cudalink/os/files.hpp"

using namespace cudalink;

int main(int argc, char** argv) try {
  const Strings arguments(argv + 1, argv + argc);
  const auto files = host_file_system();
  BinaryStore store(*files);
  const Environment environment = Environment::of_this_process();
  Loader loader(store, environment);
  const std::string program = absolute_path(arguments.at(0));
  const auto process = loader.start(program, *store.find(program).binary);
  const LoadRecord& record = process->record();
  for (std::size_t i = 1; i + 2 < arguments.size() && record.steps.back().succeeded(); i += 3) {
    std::size_t caller = 0;
    while (base_name(record.libraries.at(caller).name) != arguments[i]) ++caller;
    process->open(arguments[i + 2], {.caller = caller, .global = arguments[i + 1] == "global"});
  }
  for (const Library& library : record.libraries) {
    if (library.is_loaded() && library.needed_by) std::printf("loaded %s\n", library.path().c_str());
    if (library.state == Library::State::not_found)
      std::printf("%s: cannot open shared object file\n", library.name.c_str());
    if (library.rejection) std::printf("%s\n", library.rejection->loader_message.c_str());
  }
  for (const MissingSymbol& missing : record.steps.back().missing_symbols) {
    // The loader gives up at a missing library, before it binds anything.
    if (!record.steps.back().found_all) break;
    std::printf("undefined symbol: %s\n", std::string(missing.import->name).c_str());
  }
  return record.steps.back().succeeded() ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
