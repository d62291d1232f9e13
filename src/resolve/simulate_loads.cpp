// A program is its own process. A library is loaded by Python if it is in an environment, and else alone, as
// by ldd.

#include "cudalink/resolve/simulate.hpp"

namespace cudalink {
Loads simulate_loads(Context& context, Loader& loader, PythonHosts& hosts, const std::vector<Input>& inputs) {
  Loads loads;
  for (const Input& input : inputs) {
    const Image::Kind kind = input.binary->image().kind;
    if (kind != Image::Kind::program && kind != Image::Kind::library) continue;
    if (context.request.progress) context.request.progress("resolving", loads.size(), inputs.size());
    PythonHost* host = hosts.for_input(input);
    if (host != nullptr && is_for_another_system(*host, *input.binary)) {
      if (!input.was_named()) {
        loads.push_back({.input = input});
        continue;
      }
      if (context.request.python.empty()) host = nullptr;
    }
    if (host != nullptr) {
      loads.push_back(load_in_python(*host, input));
      continue;
    }
    Load& load = loads.emplace_back(Load{.input = input,
                                         .process = loader.start(input.path, *input.binary),
                                         .stages = {Stage{}},
                                         .alone = kind == Image::Kind::library});
    open_run_time_libraries(context, load);
  }
  return loads;
}

}  // namespace cudalink
