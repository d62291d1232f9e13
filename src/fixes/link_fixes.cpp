#include "link_fixes.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "search_path.hpp"

namespace cudalink {
namespace {

// For the linker itself. Each inner list is one flag with its values.
using Flags = std::vector<Strings>;
using NameOf = std::function<std::string(const LostLibrary&)>;

const Binary& linked_file(const Drop& drop) { return *drop.load->library(drop.linked).binary; }

bool is_linked_by_mingw(const Drop& drop) {
  const std::optional<LinkInput>& input = drop.libraries.front().input;
  return input && !lower_case(input->spelling).ends_with(".lib");
}

bool has_microsoft_flags(const Drop& drop) {
  return linked_file(drop).type() == FileType::pe && !is_linked_by_mingw(drop);
}

std::string name_on_link_line(const LostLibrary& library) {
  if (library.input) return library.input->spelling;
  const std::string& name = library.name;
  if (lower_case(name).ends_with(".dll")) return name.substr(0, name.size() - 3) + "lib";
  for (const std::string_view ending : {".so", ".dylib"}) {
    if (name.starts_with("lib") && name.ends_with(ending))
      return "-l" + name.substr(3, name.size() - 3 - ending.size());
  }
  return name.ends_with(".dylib") ? library.path : "-l:" + name;
}

Flags windows_flags(const Drop& drop, const NameOf& name_of, bool is_microsofts) {
  Flags flags;
  for (const LostLibrary& library : drop.libraries) {
    if (!library.input) flags.push_back({name_of(library)});
    if (drop.kind == Drop::Kind::unpulled) {
      flags.push_back({"/WHOLEARCHIVE:" + name_of(library)});
    } else if (library.keep_symbol.empty()) {
      return {};
    } else {
      flags.push_back(is_microsofts ? Strings{"/INCLUDE:" + library.keep_symbol}
                                    : Strings{"-u", library.keep_symbol});
    }
  }
  return flags;
}

Flags apple_flags(const Drop& drop, const NameOf& name_of) {
  Flags flags;
  for (const LostLibrary& library : drop.libraries) {
    const std::string name = name_of(library);
    if (drop.kind == Drop::Kind::unpulled) {
      flags.push_back({"-force_load", name.starts_with("-l") && !library.path.empty() ? library.path : name});
    } else {
      flags.push_back(name.starts_with("-l") ? Strings{"-needed" + name} : Strings{"-needed_library", name});
    }
  }
  return flags;
}

// Empty if no flag can keep the libraries.
Flags keeping_flags(const Drop& drop, const NameOf& name_of) {
  const FileType format = linked_file(drop).type();
  const bool is_static = drop.kind == Drop::Kind::unpulled;
  if (format == FileType::macho) return apple_flags(drop, name_of);
  if (format == FileType::pe && (!is_static || has_microsoft_flags(drop)))
    return windows_flags(drop, name_of, has_microsoft_flags(drop));
  Flags flags = {{"--push-state", is_static ? "--whole-archive" : "--no-as-needed"}};
  for (const LostLibrary& library : drop.libraries) {
    const std::string name = name_of(library);
    // -lx would find the shared library once the fix has moved it out of -Bstatic.
    flags.push_back({is_static && name.starts_with("-l") ? "-l:" + library.name : name});
  }
  flags.push_back({"--pop-state"});
  return flags;
}

Strings run_paths(const Drop& drop) {
  Strings paths;
  for (const LostLibrary& library : drop.libraries) {
    if (!library.run_path.empty() && linked_file(drop).type() != FileType::pe)
      add_once(paths, library.run_path);
  }
  return paths;
}

// As a compiler driver takes them, or link.exe.
Strings driver_arguments(const Drop& drop) {
  Flags flags = keeping_flags(drop, name_on_link_line);
  for (const std::string& path : run_paths(drop)) flags.push_back({"-rpath", path});
  Strings arguments;
  for (const Strings& flag : flags) {
    const bool is_input = flag.size() == 1 && (flag[0].starts_with("-l") || !flag[0].starts_with('-'));
    arguments.push_back((is_input ? "" : "-Wl,") + join(flag, ","));
  }
  return arguments;
}

std::string escaped(std::string text, std::string_view letters) {
  for (const char letter : letters)
    text = replace_all(std::move(text), std::string(1, letter), fmt("\\{}", letter));
  return text;
}

// A link option works beside either signature of target_link_libraries, and CMake neither moves nor drops it.
Fix fix_in_cmake(const Drop& drop) {
  const auto is_plain = [](const std::string& target) {
    return !target.empty() && !glob_matches("*[!A-Za-z0-9_.+-]*", target);
  };
  Flags flags = keeping_flags(drop, [&](const LostLibrary& library) {
    if (is_plain(library.cmake_target)) return fmt("$<TARGET_LINKER_FILE:{}>", library.cmake_target);
    const bool is_found_by_linker = library.path.empty() || (library.input && library.input->is_searched) ||
                                    linked_file(drop).type() == FileType::pe;
    return escaped(is_found_by_linker ? name_on_link_line(library) : library.path, "\\\"$;");
  });
  for (const LostLibrary& library : drop.libraries) {
    if (!library.run_path.empty() && !run_paths(drop).empty())
      flags.push_back({"-rpath", escaped(folder_of(library.path), "\\\"$;")});
  }
  Strings words;
  for (const Strings& flag : flags) words.push_back(join(flag, ","));
  return {"add to CMakeLists.txt",
          fmt("target_link_options({} PRIVATE \"LINKER:{}\")",
              is_plain(drop.cmake_target) ? drop.cmake_target : "<target>", join(words, ","))};
}

Fix fix_in_setuptools(const Strings& arguments, const std::string& in_place) {
  Strings literals;
  for (const std::string& argument : arguments) literals.push_back(fmt("\"{}\"", escaped(argument, "\\\"")));
  return {"in setup.py, give the extension this" + in_place,
          fmt("extra_link_args=[{}]", join(literals, ", "))};
}

Fix fix_in_cargo(const Drop& drop, const Strings& arguments) {
  Strings instructions;
  if (drop.kind == Drop::Kind::unpulled) {
    for (const LostLibrary& library : drop.libraries) {
      const std::string stem = library.name.substr(0, library.name.rfind('.'));
      instructions.push_back("rustc-link-lib=static:+whole-archive=" +
                             stem.substr(stem.starts_with("lib") ? 3 : 0));
    }
  } else if (linked_file(drop).type() == FileType::elf) {
    instructions = {"rustc-link-arg=-Wl," + replace_all(join(arguments, ","), "-Wl,", "")};
  } else {
    for (const std::string& argument : arguments) instructions.push_back("rustc-link-arg=" + argument);
  }
  for (std::string& line : instructions)
    line =
        fmt("println!(\"cargo:{}\");", replace_all(replace_all(escaped(line, "\\\""), "{", "{{"), "}", "}}"));
  return {
      drop.kind == Drop::Kind::unpulled
          ? "in build.rs, name the archive in this way"
          : "add to the build.rs of the crate that is linked, as those of its dependencies cannot set flags",
      join(instructions, " ")};
}

void add_fixes_without_linking(const Facts& facts, const Drop& drop, std::vector<Fix>& fixes) {
  const FileType format = linked_file(drop).type();
  std::string patch = "patchelf";
  Strings paths;
  // Every program of the shell gets the preload, and most would not find the core that it needs.
  if (format == FileType::elf && drop.backend != nullptr && drop.backend->layout == nullptr)
    paths.push_back(drop.load->library(drop.backend->core).path());
  Strings names;
  for (const LostLibrary& library : drop.libraries) {
    patch += " --add-needed " + shell_quote(library.name);
    names.push_back(library.name);
    paths.push_back(library.path.empty() ? library.name : library.path);
  }
  if (format == FileType::pe) {
    fixes.push_back(
        {fmt("have the program call LoadLibrary on {} before anything else", join(names, " and "))});
    if (std::ranges::any_of(drop.libraries,
                            [](const LostLibrary& library) { return !library.run_path.empty(); }))
      fixes.front().description =
          "copy the DLL beside the program or put its folder on PATH, and " + fixes.front().description;
    return;
  }
  if (format == FileType::elf) {
    patch += " " + file_argument(*drop.load, drop.linked);
    const Strings needed = run_paths(drop);
    if (!needed.empty()) patch += " && " + add_run_path_command(*drop.load, drop.linked, join(needed, ":"));
    fixes.push_back(unless_split(needed, {"add it to the file that is already built", patch}));
    fixes.push_back(unless_split(paths, {"load it for one shell", preload_command(facts, paths)}));
    return;
  }
  for (std::string& path : paths) path = facts.context.files->as_target_sees(path);
  fixes.push_back({"link without -dead_strip_dylibs"});
  fixes.push_back(unless_split(
      paths, {"load it for one shell", "export DYLD_INSERT_LIBRARIES=" + shell_quote(join(paths, ":"))}));
}

}  // namespace

std::vector<Fix> fixes_by_linking(const Facts& facts, const Drop& drop) {
  std::vector<Fix> fixes;
  if (const Strings arguments = driver_arguments(drop); !arguments.empty()) {
    Strings names;
    for (const LostLibrary& library : drop.libraries)
      names.push_back(shell_quote(name_on_link_line(library)));
    // mold goes by the first mention of a library, so that one has to go.
    const bool replaces = linked_file(drop).type() != FileType::pe && drop.kind != Drop::Kind::unasked;
    const std::string in_place = replaces ? " in place of " + join(names, " ") : "";
    if (drop.build_system == BuildSystem::cmake) fixes.push_back(fix_in_cmake(drop));
    if (drop.build_system == BuildSystem::setuptools) fixes.push_back(fix_in_setuptools(arguments, in_place));
    if (drop.build_system == BuildSystem::cargo) fixes.push_back(fix_in_cargo(drop, arguments));
    Strings words;
    for (const std::string& argument : arguments) {
      // cmd.exe knows only double quotes, and a mangled name needs none there.
      const bool is_for_cmd = has_microsoft_flags(drop) && !glob_matches("*[!A-Za-z0-9_.:/?@$-]*", argument);
      words.push_back(is_for_cmd ? argument : shell_quote(argument));
    }
    fixes.push_back({"link with this" + in_place, join(words, " ")});
  }
  if (drop.kind != Drop::Kind::unpulled) add_fixes_without_linking(facts, drop, fixes);
  return fixes;
}

}  // namespace cudalink
