// A Python environment and its frameworks, in `doctor`'s JSON.

#include "cudalink/report/json_environment.hpp"

#include <nlohmann/json.hpp>

#include "cudalink/report/words.hpp"

namespace cudalink {
namespace {

// What the process holds once the import has ended, the interpreter's own libraries included.
Strings imported_files(const Framework& framework) {
  Strings paths;
  if (framework.import_record == nullptr) return paths;
  const LoadRecord& record = *framework.import_record;
  for (const Library& library : std::span(record.libraries).subspan(1)) {
    if (library.is_loaded() && record.steps[library.step].succeeded()) add_once(paths, library.path());
  }
  return paths;
}

const char* system_name(FileType format) {
  if (format == FileType::pe) return "windows";
  return format == FileType::macho ? "macos" : "linux";
}

Json framework_json(const Framework& framework) {
  return {{"name", framework.row->name},
          {"version", framework.version},
          {"folder", framework.folder()},
          {"installer", text_or_null(framework.installer())},
          {"build", build_name(framework.build)},
          {"cuda", text_or_null(framework.cuda.value_or(Version()).text())},
          {"cxx11_abi", framework.cxx11_abi ? Json(*framework.cxx11_abi) : Json()},
          {"imports", framework.import_succeeds},
          {"libraries", imported_files(framework)}};
}

}  // namespace

Json environment_json(const Analysis& analysis) {
  const Installation& installation = *analysis.python->installation;
  const PythonEnvironment& environment = installation.environment;
  Json json{{"prefix", environment.prefix},
            {"kind", kind_name(environment.kind)},
            {"system", system_name(installation.format)},
            {"python", text_or_null(environment.version.value_or(Version()).text())},
            {"interpreter", text_or_null(environment.interpreter)},
            {"path", Json::array()},
            {"frameworks", Json::array()}};
  for (const ModuleFolder& entry : installation.installed->path().folders)
    json["path"].push_back(entry.folder);
  for (const Framework* framework : analysis.python->frameworks)
    json["frameworks"].push_back(framework_json(*framework));
  return json;
}

}  // namespace cudalink
