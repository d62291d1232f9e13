#include "cudalink/python/host.hpp"

namespace cudalink {
namespace {

// Packages such as debugpy carry libraries for every system, and their Python opens only its own.
bool is_for_another_system(Context& context, const PythonHost& host, const Binary& library) {
  const std::string& interpreter = host.environment.interpreter;
  const Binary* python = interpreter.empty() ? nullptr : context.store.find(interpreter).binary;
  if (python == nullptr || !python->is_executable_format() || python->problem()) return false;
  if (python->type() != library.type()) return true;
  return library.type() == FileType::pe && library.image_for(python->image().machine) == nullptr &&
         !is_host_module(context.rules, library);
}

}  // namespace

std::vector<Load> simulate_loads(Context& context, const std::vector<Input>& inputs) {
  std::vector<Load> loads;
  PythonHosts& hosts = PythonHosts::of(context);
  // A mistyped --python is an error even where no file would need it.
  if (!context.request.python.empty()) hosts.requested(context);
  for (const Input& input : inputs) {
    const Image::Kind kind = input.binary->image().kind;
    if (kind != Image::Kind::program && kind != Image::Kind::library) continue;
    if (context.request.progress) context.request.progress("resolving", loads.size(), inputs.size());
    PythonHost* host = hosts.for_input(context, input);
    if (host != nullptr && is_for_another_system(context, *host, *input.binary)) {
      if (!input.was_named()) continue;
      if (context.request.python.empty()) host = nullptr;
    }
    if (host != nullptr) {
      loads.push_back(host->load(input));
      continue;
    }
    Load& load = loads.emplace_back(Load{.input = input,
                                         .process = context.loader.start(input.path, *input.binary),
                                         .stages = {Stage{}},
                                         .alone = kind == Image::Kind::library});
    open_run_time_libraries(context, load);
  }
  return loads;
}

}  // namespace cudalink
