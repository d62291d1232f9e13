// Finds the fatbin sections of a Windows object file (.obj), in its ordinary and its /bigobj form.

#include "cudalink/base/bytes.hpp"
#include "objects.hpp"

namespace cudalink {
namespace {

constexpr std::uint64_t header_size = 20;
constexpr std::uint64_t big_header_size = 56;
constexpr std::uint64_t section_header_size = 40;
constexpr std::uint64_t symbol_size = 18;
constexpr std::uint64_t big_symbol_size = 20;

// What /bigobj writes. Import stubs and /GL objects start alike, but have no such class id.
bool is_big(std::string_view head) {
  constexpr std::string_view class_id("\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8", 16);
  return head.starts_with(std::string_view("\0\0\xff\xff", 4)) && head.size() >= 12 &&
         head.substr(12).starts_with(class_id);
}

std::string_view machine_name(std::uint16_t machine) {
  switch (machine) {
    case 0x8664: return "x86-64";
    case 0xaa64: return "AArch64";
    case 0x14c: return "x86";
    default: return "";
  }
}

struct Header {
  std::uint16_t machine;
  std::uint64_t section_table;
  std::uint64_t section_count;
  std::uint64_t string_table;  // follows the symbols
};

Header read_header(std::string_view head) {
  const ByteView fields(head);
  if (is_big(head)) {
    return {.machine = fields.u16(6),
            .section_table = big_header_size,
            .section_count = fields.u32(44),
            .string_table = fields.u32(48) + fields.u32(52) * big_symbol_size};
  }
  return {.machine = fields.u16(0),
          .section_table = header_size,
          .section_count = fields.u16(2),
          .string_table = fields.u32(8) + fields.u32(12) * symbol_size};
}

}  // namespace

bool is_coff_object(std::string_view head) {
  constexpr std::uint64_t optional_header_size_field = 16;
  return is_big(head) || (head.size() >= header_size && !machine_name(ByteView(head).u16(0)).empty() &&
                          ByteView(head).u16(optional_header_size_field) == 0);
}

Image read_coff_object(const Source& source) {
  const Header header = read_header(source.read_up_to(0, big_header_size));
  const std::string table =
      source.read(header.section_table, header.section_count * section_header_size, "the section table");

  Image image{.kind = Image::Kind::object,
              .machine = std::string(machine_name(header.machine)),
              .has_sections = true};
  for (std::uint64_t at = 0; at < table.size(); at += section_header_size) {
    const ByteView entry = ByteView(table).slice(at, section_header_size, "a section header");
    Region section{table.substr(at, 8), entry.u32(20), entry.u32(16)};
    if (section.offset == 0) continue;
    check_extent(section.offset, section.size, source.size(), "a section");
    // A longer name stands in the string table. Eight letters tell ours apart, and are all that some tools
    // keep.
    if (section.name.starts_with('/')) {
      const auto name = parse_int(ByteView(section.name).c_string(1));
      section.name =
          name ? source.read(header.string_table + static_cast<std::uint64_t>(*name), 8, "a section's name")
               : "";
    }
    if (section.name == ".nv_fatb") image.fatbin_sections.push_back(section);
    if (section.name == "__nv_rel") image.relocatable_fatbin_sections.push_back(section);
  }
  return image;
}

}  // namespace cudalink
