// Reads each ELF file with cudalink's reader and with LIEF, and prints where they differ.

#include <LIEF/ELF.hpp>
#include <LIEF/logging.hpp>
#include <algorithm>
#include <cstdio>
#include <set>

#include "cudalink/formats/store.hpp"
#include "cudalink/os/files.hpp"

using namespace cudalink;

namespace {

using Description = std::set<std::string>;

// <elf.h> defines these as macros that clash with LIEF's names.
constexpr std::uint16_t absolute_section = 0xfff1;
constexpr std::uint16_t names_the_file = 1;

Description by_cudalink(const Binary& binary) {
  const Image& image = binary.image();
  Description facts{fmt("{} bits, big-endian {}", image.bits, image.byte_order == std::endian::big),
                    "interpreter " + image.interpreter};
  for (int i = 0; const Dependency& dependency : image.dependencies) {
    if (dependency.kind == Dependency::Kind::needed) facts.insert(fmt("needed {} {}", i++, dependency.name));
  }
  if (!image.soname.empty()) facts.insert("soname " + image.soname);
  if (image.rpath) facts.insert("rpath " + *image.rpath);
  if (image.runpath) facts.insert("runpath " + *image.runpath);
  for (const VersionNeed& need : image.version_needs)
    facts.insert(fmt("needs {} {}", need.library, need.version));
  for (const std::string& version : image.version_definitions) facts.insert("version " + version);
  for (const Region& section : image.fatbin_sections)
    facts.insert(fmt("fatbins {} {}", section.offset, section.size));
  for (const Import& import : binary.contents().symbols().imports()) {
    if (!import.copied) facts.insert(fmt("import {} {} weak {}", import.name, import.version, import.weak));
  }
  binary.contents().symbols().for_each_export(
      [&](std::string_view name) { facts.insert(fmt("export {}", name)); });
  return facts;
}

void add_symbols(const LIEF::ELF::Binary& elf, Description& facts) {
  using LIEF::ELF::Symbol;
  // The loader looks up only the symbols that a relocation uses.
  std::set<const Symbol*> used;
  for (const auto& relocation : elf.relocations()) used.insert(relocation.symbol());
  for (const Symbol& symbol : elf.dynamic_symbols()) {
    if (symbol.name().empty() || symbol.binding() == Symbol::BINDING::LOCAL) continue;
    if (symbol.section_idx() != 0) {
      const bool is_absolute = symbol.section_idx() == absolute_section;
      if (symbol.value() != 0 || is_absolute || symbol.type() == Symbol::TYPE::TLS)
        facts.insert("export " + symbol.name());
    } else if (used.contains(&symbol)) {
      const auto* version =
          symbol.has_version() ? symbol.symbol_version()->symbol_version_auxiliary() : nullptr;
      facts.insert(fmt("import {} {} weak {}", symbol.name(), version != nullptr ? version->name() : "",
                       symbol.binding() == Symbol::BINDING::WEAK));
    }
  }
}

Description by_lief(const LIEF::ELF::Binary& elf) {
  using namespace LIEF::ELF;
  Description facts{fmt("{} bits, big-endian {}", elf.type() == Header::CLASS::ELF64 ? 64 : 32,
                        elf.header().identity_data() == Header::ELF_DATA::MSB),
                    "interpreter " + elf.interpreter()};
  for (int i = 0; const DynamicEntry& entry : elf.dynamic_entries()) {
    if (const auto* needed = entry.cast<DynamicEntryLibrary>())
      facts.insert(fmt("needed {} {}", i++, needed->name()));
    if (const auto* soname = entry.cast<DynamicSharedObject>()) facts.insert("soname " + soname->name());
    if (const auto* rpath = entry.cast<DynamicEntryRpath>()) facts.insert("rpath " + rpath->rpath());
    if (const auto* runpath = entry.cast<DynamicEntryRunPath>())
      facts.insert("runpath " + runpath->runpath());
  }
  for (const auto& library : elf.symbols_version_requirement()) {
    for (const auto& version : library.auxiliary_symbols())
      facts.insert(fmt("needs {} {}", library.name(), version.name()));
  }
  for (const auto& definition : elf.symbols_version_definition()) {
    if ((definition.flags() & names_the_file) == 0)
      facts.insert("version " + definition.symbols_aux()[0].name());
  }
  if (const Section* section = elf.get_section(".nv_fatbin"))
    facts.insert(fmt("fatbins {} {}", section->offset(), section->size()));
  add_symbols(elf, facts);
  return facts;
}

}  // namespace

int main(int argc, char** argv) try {
  LIEF::logging::disable();
  const auto files = host_file_system();
  BinaryStore store(*files);
  std::size_t agreed = 0;
  std::size_t differences = 0;
  for (const std::string& path : Strings(argv + 1, argv + argc)) {
    const Description ours = by_cudalink(*store.find(path).binary);
    const Description theirs = by_lief(*LIEF::ELF::Parser::parse(path));
    Strings different;
    std::ranges::set_symmetric_difference(ours, theirs, std::back_inserter(different));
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
