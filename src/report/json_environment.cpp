#include "cudalink/report/json_environment.hpp"

#include <nlohmann/json.hpp>

#include "cudalink/python/inventory.hpp"

namespace cudalink {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// What the process holds once the import has ended, the interpreter's own libraries included.
Strings imported_files(const Imports& imports) {
  Strings paths;
  if (!imports.process) return paths;
  const LoadRecord& record = imports.process->record();
  for (const Library& library : std::span(record.libraries).subspan(1)) {
    if (library.is_loaded() && record.steps[library.step].succeeded()) add_once(paths, library.path());
  }
  return paths;
}

Json framework_json(const Framework& framework) {
  return {{"name", framework.row->name},
          {"version", framework.version},
          {"folder", framework.folder()},
          {"installer", or_null(framework.installer())},
          {"build", build_name(framework.build)},
          {"cuda", or_null(framework.cuda.value_or(Version()).text())},
          {"cxx11_abi", framework.cxx11_abi ? Json(*framework.cxx11_abi) : Json()},
          {"imports", framework.imports.process && framework.imports.succeeded()},
          {"libraries", imported_files(framework.imports)}};
}

}  // namespace

Json environment_json(const Facts& facts) {
  const PythonHost& host = *facts.python->host;
  const PythonEnvironment& environment = host.environment;
  Json json{{"prefix", environment.prefix},
            {"kind", kind_name(environment.kind)},
            {"system", host.format == FileType::pe      ? "windows"
                       : host.format == FileType::macho ? "macos"
                                                        : "linux"},
            {"python", or_null(environment.version.value_or(Version()).text())},
            {"interpreter", or_null(environment.interpreter)},
            {"path", Json::array()},
            {"frameworks", Json::array()}};
  for (const ModuleFolder& entry : host.packages.path().folders) json["path"].push_back(entry.folder);
  for (const Framework* framework : facts.python->frameworks)
    json["frameworks"].push_back(framework_json(*framework));
  return json;
}

}  // namespace cudalink
