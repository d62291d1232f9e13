// Reads each PE or Mach-O file as cudalink does and with a plain parse by LIEF, and prints where they differ.
// With --parse-only it does nothing but the plain parse, as the benchmark's peer.

#include <LIEF/MachO.hpp>
#include <LIEF/PE.hpp>
#include <LIEF/logging.hpp>
#include <algorithm>
#include <cstdio>
#include <set>

#include "cudalink/formats/store.hpp"
#include "cudalink/os/files.hpp"

using namespace cudalink;

namespace {

using Description = std::set<std::string>;

Description by_cudalink(const Binary& binary) {
  Description facts;
  const Image& whole = binary.image();
  const bool is_universal = binary.type() == FileType::macho && !whole.slices.empty();
  for (const Image& image : is_universal ? whole.slices : std::vector{whole}) {
    const auto add = [&](const std::string& fact) {
      facts.insert(fmt("at {}: {}", image.extent.offset, fact));
    };
    for (int i = 0; const Dependency& dependency : image.dependencies)
      add(fmt("needs {} {}", i++, dependency.name));
    for (const std::string& run_path : image.run_paths) add("run path " + run_path);
    for (const Region& section : image.fatbin_sections)
      add(fmt("fatbins {} {}", section.offset - image.extent.offset, section.size));
    const SymbolTable& symbols = binary.contents().symbols_for(image.machine);
    for (const Import& import : symbols.imports()) add(fmt("import {} from {}", import.name, import.library));
    symbols.for_each_export([&](std::string_view name) {
      add(fmt("{} {}", symbols.defines(name) ? "export" : "listed but not found", name));
    });
  }
  return facts;
}

Description by_lief(const LIEF::PE::Binary& pe) {
  Description facts;
  const auto add = [&](const std::string& fact) { facts.insert("at 0: " + fact); };
  int count = 0;
  const auto add_dll = [&](const auto& dll) {
    add(fmt("needs {} {}", count++, dll.name()));
    for (const auto& entry : dll.entries())
      add(fmt("import {} from {}", entry.is_ordinal() ? fmt("#{}", entry.ordinal()) : entry.name(),
              dll.name()));
  };
  for (const auto& dll : pe.imports()) add_dll(dll);
  for (const auto& dll : pe.delay_imports()) add_dll(dll);
  for (const auto& section : pe.sections()) {
    const std::string name = section.coff_string() != nullptr ? section.coff_string()->str() : section.name();
    if (name.starts_with(".nv_fatb")) add(fmt("fatbins {} {}", section.offset(), section.content().size()));
  }
  if (pe.get_export() == nullptr) return facts;
  for (const auto& entry : pe.get_export()->entries()) {
    if (!entry.name().empty()) add("export " + entry.name());
  }
  return facts;
}

void add_slice(const LIEF::MachO::Binary& macho, Description& facts) {
  using namespace LIEF::MachO;
  const auto add = [&](const std::string& fact) { facts.insert(fmt("at {}: {}", macho.fat_offset(), fact)); };
  const auto name_of = [](const Symbol& symbol) {
    return symbol.name().substr(symbol.name().starts_with('_') ? 1 : 0);
  };
  for (int i = 0; const auto& library : macho.libraries()) {
    if (library.command() != LoadCommand::TYPE::ID_DYLIB) add(fmt("needs {} {}", i++, library.name()));
  }
  for (const auto& run_path : macho.rpaths()) add("run path " + run_path.path());
  if (const Section* section = macho.get_section("__nv_fatbin"))
    add(fmt("fatbins {} {}", section->offset(), section->size()));
  for (const BindingInfo& binding : macho.bindings()) {
    // The weak table only merges definitions that exist.
    const auto* classic = binding.cast<DyldBindingInfo>();
    if (classic != nullptr && classic->binding_class() == DyldBindingInfo::CLASS::WEAK) continue;
    add(fmt("import {} from {}", name_of(*binding.symbol()),
            binding.has_library() ? binding.library()->name() : ""));
  }
  for (const Symbol& symbol : macho.symbols()) {
    if (symbol.has_export_info()) add("export " + name_of(symbol));
  }
}

Description by_lief(const std::string& path, FileType type) {
  if (type == FileType::pe) return by_lief(*LIEF::PE::Parser::parse(path));
  Description facts;
  const auto slices = LIEF::MachO::Parser::parse(path);
  for (const auto& slice : *slices) add_slice(slice, facts);
  return facts;
}

}  // namespace

int main(int argc, char** argv) try {
  LIEF::logging::disable();
  const Strings paths(argv + 1, argv + argc);
  if (paths.size() == 2 && paths[0] == "--parse-only") return LIEF::Parser::parse(paths[1]) ? 0 : 1;
  const auto files = host_file_system();
  BinaryStore store(*files);
  std::size_t agreed = 0;
  std::size_t differences = 0;
  for (const std::string& path : paths) {
    const Binary& binary = *store.find(path).binary;
    const Description ours = by_cudalink(binary);
    Strings different;
    std::ranges::set_symmetric_difference(ours, by_lief(path, binary.type()), std::back_inserter(different));
    for (const std::string& fact : different)
      std::printf("%s: only %s has: %s\n", path.c_str(), ours.contains(fact) ? "cudalink" : "LIEF",
                  fact.c_str());
    differences += different.size();
    agreed += ours.size();
  }
  std::printf("%zu facts compared\n", agreed);
  return differences == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
