#pragma once

// A Python environment as the program that loads modules: its interpreter, then what importing a framework
// opens, then the module.

#include <deque>

#include "cudalink/python/packages.hpp"
#include "cudalink/resolve/load.hpp"
#include "cudalink/tables/python.hpp"

namespace cudalink {

class PythonHost;

// An interpreter's process, part of the way through its imports.
struct Imports {
  std::shared_ptr<Process> process;
  std::vector<Stage> stages;
  Strings dll_folders;

  Imports clone() const { return {process->clone(), stages, dll_folders}; }
  // As `import` and ctypes do it. Adds a stage.
  const LoadStep& open(const std::string& path, bool global = false, bool bind_now = true);
  // For an open whose errors Python code swallows: adds a stage only if it succeeds.
  bool preload(const std::string& path, bool global = false);
  bool succeeded() const;
};

// An installed GPU framework.
struct Framework {
  enum class Build { cuda, cpu, other, unknown };

  const PythonHost* host = nullptr;
  const PythonFramework* row = nullptr;
  std::vector<PackageCopy> copies;

  // The rest is known once it is imported.
  const Framework* after = nullptr;
  const Distribution* distribution = nullptr;
  std::vector<Requirement> requirements;
  const CondaPackage* conda = nullptr;  // set if conda put this copy here
  std::string version;
  Build build = Build::unknown;
  std::string other_maker;  // "ROCm"
  std::optional<Version> cuda;
  std::optional<bool> cxx11_abi;
  std::string module;  // the file that the import opens; empty if there is none
  // When there is none: the files that are for another Python or CUDA, or else the one that has gone.
  Strings unfit_modules;
  std::string lost_module;
  Strings plug_ins;
  Strings library_names;  // of the files in its lib folder
  std::vector<const Distribution*> unfit_companions;
  bool hides_cuda_build = false;  // a later copy on sys.path is one
  bool took_preloads = false;     // from the row's preload_folders
  Imports imports;

  const std::string& folder() const { return copies.front().folder; }
  std::string label() const { return version.empty() ? row->name : row->name + " " + version; }
  // "pip", "uv", "conda"; empty if it is not recorded.
  std::string installer() const;
  bool has_part(const Rules& rules, std::string_view library) const;
};

std::string_view build_name(Framework::Build build);

// Any other package with native files: a distribution, or else a folder.
struct Extension {
  std::string name;
  std::string folder;
  std::string version;
  const Distribution* distribution = nullptr;
  bool from_conda = false;
  const KnownExtension* row = nullptr;
  std::vector<Requirement> requirements;
  // The rest is told by the files that have been loaded so far.
  const Framework* framework = nullptr;  // the one whose libraries it links
  bool needs_cuda = false;
  std::optional<Version> cuda;
  std::string cuda_sign;

  std::string label() const { return version.empty() ? name : name + " " + version; }
};

class PythonHost {
 public:
  PythonHost(Context& context, PythonEnvironment found);

  // Imports them all.
  const std::deque<Framework>& frameworks();
  // The file, opened after the framework that it belongs to or needs.
  Load load(const Input& input);
  // The import of the framework itself, with the libraries that it opens before it uses a GPU.
  Load load_framework(const Framework& framework);
  // Set if the interpreter is there, but would not start.
  const std::optional<Load>& failed_start() const { return failed_start_; }
  const Framework* framework_holding(const std::string& file) const;
  const Framework* framework_linked_by(const Binary& binary) const;
  // The files that a name in the table of frameworks stands for, whichever Python they are tagged for.
  Strings files_named(const std::string& pattern, const Framework& framework) const;

  Context& context;
  const PythonEnvironment environment;
  const Packages packages;
  // Of the interpreter, or without one of the first file that was loaded.
  FileType format = FileType::elf;

 private:
  // `like` tells the format and machine, in case there is no interpreter to tell them.
  Imports start(const Binary& like);
  const Framework& imported(const Framework& framework);
  Extension& extension_holding(const Input& input);
  Load open_after(const Framework* framework, const Input& input);

  std::deque<Framework> frameworks_;
  std::vector<const Framework*> imported_;
  std::map<std::string, Extension> extensions_;
  std::map<std::pair<FileType, std::string>, Imports> starts_;
  std::optional<Load> failed_start_;
  std::deque<RunTimeLibrary> opened_by_name_;
};

// The environments that one run has met.
class PythonHosts {
 public:
  static PythonHosts& of(Context& context);

  // That of --python, or else the active one. Throws if it is no environment.
  PythonHost& requested(Context& context);
  // That of --python, or else the one that the file is installed in. Null for neither, and for a program.
  PythonHost* for_input(Context& context, const Input& input);

 private:
  PythonHost* requested_ = nullptr;
  std::map<std::string, PythonHost*> by_folder_;
  std::deque<PythonHost> hosts_;
};

}  // namespace cudalink
