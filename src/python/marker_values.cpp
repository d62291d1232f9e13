// What the interpreter would answer when a requirement's marker asks about the system.

#include "cudalink/formats/store.hpp"
#include "import_steps.hpp"

namespace cudalink {
namespace {

// As platform.machine() names it.
std::string machine_name(FileType format, const std::string& machine) {
  if (machine == "x86-64") return format == FileType::pe ? "AMD64" : "x86_64";
  if (machine == "PowerPC64") return "ppc64le";
  return format == FileType::pe && lower_case(machine).ends_with("64") ? "ARM64" : lower_case(machine);
}

}  // namespace

MarkerValues marker_values(Context& context, const PythonEnvironment& environment) {
  MarkerValues values{{"implementation_name", "cpython"}, {"platform_python_implementation", "CPython"}};
  if (environment.version) {
    values["python_version"] = environment.version->text();
    values["python_full_version"] = values["implementation_version"] = environment.version->text() + ".0";
  }
  FileType format = environment.windows ? FileType::pe : FileType::elf;
  const Binary* python =
      environment.interpreter.empty() ? nullptr : context.store.find(environment.interpreter).binary;
  if (python != nullptr && python->is_executable_format() && !python->problem()) {
    format = python->type();
    values["platform_machine"] = machine_name(format, python->image().machine);
  }
  const auto set_system = [&](const char* os, const char* platform, const char* system) {
    values["os_name"] = os;
    values["sys_platform"] = platform;
    values["platform_system"] = system;
  };
  switch (format) {
    case FileType::pe: set_system("nt", "win32", "Windows"); break;
    case FileType::macho: set_system("posix", "darwin", "Darwin"); break;
    default: set_system("posix", "linux", "Linux");
  }
  return values;
}

}  // namespace cudalink
