#pragma once

// A Python environment as the program that loads modules: its interpreter, then what importing a framework
// opens, then the module.

#include <deque>

#include "cudalink/inputs/context.hpp"
#include "cudalink/inputs/inputs.hpp"
#include "cudalink/loader/process.hpp"
#include "cudalink/loader/stage.hpp"
#include "cudalink/python/framework.hpp"
#include "cudalink/python/packages.hpp"

namespace cudalink {

// An interpreter's process, part of the way through its imports.
struct Imports {
  std::shared_ptr<Process> process;
  std::vector<Stage> stages;
  Strings dll_folders;
  std::vector<FailedPreload> failed_preloads;

  Imports clone() const { return {process->clone(), stages, dll_folders, failed_preloads}; }
  // As `import` and ctypes do it. Adds a stage.
  const LoadStep& open(const std::string& path, bool global = false, bool bind_now = true);
  // For an open whose errors Python code swallows: adds a stage only if it succeeds.
  bool preload(const std::string& path, bool global = false);
  bool succeeded() const;
};

class PythonHost : public Installation {
 public:
  PythonHost(Context& context, Loader& loader, PythonEnvironment found);
  PythonHost(const PythonHost&) = delete;
  PythonHost& operator=(const PythonHost&) = delete;

  // A fresh interpreter. `like` tells the format and machine, in case there is no interpreter to tell them.
  Imports start(const Binary& like);
  // The process of the environment's interpreter, if that is there but would not start.
  const std::shared_ptr<Process>& failed_start() const { return failed_start_; }

  // Those that are installed. Most of a framework is known only once it is imported.
  const std::deque<Framework>& frameworks() const { return frameworks_; }
  const Framework& imported(const Framework& framework);
  const Framework* framework_holding(const std::string& file) const;
  const Framework* framework_linked_by(const Binary& binary) const;
  // Whether the module is tagged for another Python, in a package that is meant for this one.
  bool is_stray_module(const std::string& path) const;
  // Whether the file is one of NVIDIA's libraries, or lies in a wheel that holds nothing else.
  bool is_nvidias(const std::string& path) const;
  bool is_nvidias(const Distribution& distribution) const;
  // The package of a file that is no framework's, with what the file tells of it.
  Extension& extension_holding(const Input& input);

  // The files that a name in the table of frameworks stands for, whichever Python they are tagged for.
  Strings files_named(const std::string& pattern, const Framework& framework) const;
  // NVIDIA's libraries that the framework opens by name before it uses a GPU.
  const std::vector<RunTimeLibrary>& libraries_opened_by(const Framework& framework);
  // Those of sys.path, and first the one that a wheel would be installed in.
  Strings site_folders() const;
  // The Windows that the environment is on. Null if that is another system, or its drive is not here.
  ForeignSystem* windows() const;

  Context& context;
  const Packages packages;

 private:
  Loader& loader_;
  std::deque<Framework> frameworks_;
  std::vector<const Framework*> imported_;
  std::map<std::string, Extension> extensions_;
  std::map<std::pair<FileType, std::string>, Imports> starts_;
  std::shared_ptr<Process> failed_start_;
  std::map<const Framework*, std::vector<RunTimeLibrary>> opened_by_name_;
};

// Opens the libraries that the Python code of the file's package would have opened before it. With
// `any_will_do`, a copy in any package serves.
void preload_for(const PythonHost& host, Imports& imports, const std::string& path, bool any_will_do);

// For a library that a file opens by name and that the loader does not find: the copy that the file's package
// would point it to, since it ships, requires or names that. Empty if there is none.
std::string copy_found_by_package(const PythonHost& host, const std::string& user, const std::string& name);

// Whether the file lies in a wheel of the framework itself, which would take the installed copy's place.
bool wheel_replaces(const PythonHost& host, const Framework& framework, const Input& input);

// Whether only a host, such as Python, can load this library, and does so with dlopen.
bool is_host_module(const Rules& rules, const Binary& binary);

// Packages such as debugpy carry libraries for every system and CPU, and their Python opens only its own.
bool is_for_another_system(const PythonHost& host, const Binary& library);

}  // namespace cudalink
