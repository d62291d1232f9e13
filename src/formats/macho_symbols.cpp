// Imports from dyld's bind tables, and exports looked up in the file's own trie. LIEF reads these only
// together with every local symbol, which takes two seconds and 320 MB for libtorch_cpu.dylib.

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "cudalink/base/bytes.hpp"
#include "cudalink/base/error.hpp"
#include "macho.hpp"

namespace cudalink {
namespace {

// Any loaded copy of a C++ inline function will do, so no library is to blame for it.
constexpr std::int64_t weak_lookup_ordinal = -3;
constexpr std::int64_t own_ordinal = 0;
constexpr std::uint64_t reexport_flag = 0x08;
constexpr std::size_t longest_name = 64 << 10;

// The upper half of a byte in a bind table: dyld's BIND_OPCODE_*.
namespace opcode {
constexpr int done = 0x0;
constexpr int set_ordinal_immediate = 0x1;
constexpr int set_ordinal = 0x2;
constexpr int set_special_ordinal = 0x3;
constexpr int set_symbol = 0x4;
constexpr int set_type = 0x5;
constexpr int set_addend = 0x6;
constexpr int set_segment_and_offset = 0x7;
constexpr int add_address = 0x8;
constexpr int bind = 0x9;
constexpr int bind_and_add = 0xa;
constexpr int bind_and_add_immediate = 0xb;
constexpr int bind_repeatedly = 0xc;
constexpr int threaded = 0xd;
}  // namespace opcode

class Cursor {
 public:
  explicit Cursor(std::string_view bytes, std::uint64_t at = 0) : view_(bytes), at_(at) {}

  bool at_end() const { return at_ >= view_.size(); }
  std::uint64_t position() const { return at_; }
  std::uint8_t byte() { return view_.u8(at_++); }

  // LEB128
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint8_t next = byte();
      if (shift < 64) value |= std::uint64_t{next & 0x7fU} << shift;
      if (next < 0x80) return value;
    }
  }

  std::string_view text() {
    const std::string_view text = view_.c_string(at_);
    at_ += text.size() + 1;
    return text;
  }

  std::string_view take(std::uint64_t length) {
    const std::string_view bytes = view_.slice(at_, length, "a node of the export trie").bytes();
    at_ += length;
    return bytes;
  }

 private:
  ByteView view_;
  std::uint64_t at_;
};

std::string_view without_underscore(std::string_view name) {
  return name.substr(name.starts_with('_') ? 1 : 0);
}

class MachOSymbols final : public SymbolTable {
 public:
  MachOSymbols(const Source& slice, DyldTables tables) : tables_(std::move(tables)) {
    const auto read = [&](const Region& table) -> std::string_view {
      return bytes_.emplace_back(table.size == 0 ? "" : slice.read(table.offset, table.size, table.name));
    };
    if (tables_.exports) trie_ = read(*tables_.exports);
    // Once now, so that a lookup meets no damage.
    walk_trie(nullptr);
    read_binds(read(tables_.binds), false);
    read_binds(read(tables_.lazy_binds), true);
    if (tables_.chained_fixups.size > 0) read_chained_imports(ByteView(read(tables_.chained_fixups)));
    seen_.clear();
  }

  const std::vector<Import>& imports() const override { return imports_; }
  bool satisfies(const Import& import) const override { return !tables_.exports || defines(import.name); }
  bool defines(std::string_view name) const override { return !find(name).empty(); }
  void for_each_export(const std::function<void(std::string_view)>& visit) const override {
    // Callers keep the views.
    if (names_.empty()) walk_trie(&names_);
    for (const std::string& name : names_) visit(without_underscore(name));
  }

  const Import* forwarded(const Import& import) const override {
    Cursor entry(has_reexports_ ? find(import.name) : std::string_view());
    if (entry.at_end() || (entry.number() & reexport_flag) == 0) return nullptr;
    const auto [known, is_new] = forwards_.try_emplace(std::string(import.name));
    if (is_new) {
      known->second.library = library(static_cast<std::int64_t>(entry.number()));
      const std::string_view other_name = entry.text();
      known->second.name = other_name.empty() ? known->first : without_underscore(other_name);
    }
    return &known->second;
  }

 private:
  // Empty for the special ordinals: the file itself, the program, or any loaded file.
  std::string_view library(std::int64_t ordinal) const {
    if (ordinal > std::ssize(tables_.libraries)) {
      throw Error::damaged(
          fmt("malformed: a symbol is bound to library {} of {}", ordinal, tables_.libraries.size()));
    }
    return ordinal > 0 ? tables_.libraries[static_cast<std::size_t>(ordinal) - 1] : std::string_view();
  }

  void add(std::string_view name, std::int64_t ordinal, bool weak, bool lazy) {
    if (!seen_.emplace(name, ordinal).second) return;
    const bool cannot_be_missing =
        ordinal == weak_lookup_ordinal || ordinal == own_ordinal || !tables_.two_level;
    imports_.push_back({.name = without_underscore(name),
                        .library = library(ordinal),
                        .weak = weak || cannot_be_missing,
                        .lazy = lazy});
  }

  void read_binds(std::string_view table, bool lazy) {
    std::string_view name;
    std::int64_t ordinal = 0;
    bool weak = false;
    for (Cursor cursor(table); !cursor.at_end();) {
      const std::uint8_t byte = cursor.byte();
      const unsigned operand = byte & 0x0fU;
      unsigned unused_numbers = 0;
      switch (byte >> 4) {
        case opcode::done:  // ends one entry of the lazy table, but the whole of the other
          if (!lazy) return;
          break;
        case opcode::set_ordinal_immediate: ordinal = operand; break;
        case opcode::set_ordinal: ordinal = static_cast<std::int64_t>(cursor.number()); break;
        case opcode::set_special_ordinal: ordinal = operand == 0 ? 0 : std::int64_t{operand} - 16; break;
        case opcode::set_symbol:
          name = cursor.text();
          weak = (operand & 1) != 0;
          break;
        case opcode::set_type: break;
        case opcode::set_addend:
        case opcode::set_segment_and_offset:
        case opcode::add_address: unused_numbers = 1; break;
        case opcode::bind:
        case opcode::bind_and_add_immediate: add(name, ordinal, weak, lazy); break;
        case opcode::bind_and_add:
        case opcode::bind_repeatedly:
          add(name, ordinal, weak, lazy);
          unused_numbers = byte >> 4 == opcode::bind_and_add ? 1 : 2;
          break;
        case opcode::threaded: unused_numbers = operand == 0 ? 1 : 0; break;
        default: throw Error::damaged(fmt("malformed: bind opcode {:#x} does not exist", byte));
      }
      for (; unused_numbers > 0; --unused_numbers) cursor.number();
    }
  }

  void read_chained_imports(const ByteView& fixups) {
    const std::uint32_t format = fixups.u32(20);
    if (format < 1 || format > 3)
      throw Error::damaged(fmt("malformed: chained imports of format {} do not exist", format));
    const std::uint64_t entry_size = std::uint64_t{2} << format;
    const ByteView entries = fixups.slice(fixups.u32(8), fixups.u32(16) * entry_size, "the chained imports");
    // The highest ordinals stand for negative ones.
    const unsigned ordinal_bits = format == 3 ? 16 : 8;
    const std::int64_t ordinal_range = std::int64_t{1} << ordinal_bits;
    for (std::uint64_t at = 0; at < entries.size(); at += entry_size) {
      const std::uint32_t word = entries.u32(at);
      const std::int64_t stored = word % ordinal_range;
      const std::int64_t ordinal = stored > ordinal_range - 16 ? stored - ordinal_range : stored;
      const bool weak = (word >> ordinal_bits & 1) != 0;
      const std::uint64_t name = format == 3 ? entries.u32(at + 4) : word >> 9;
      add(fixups.c_string(fixups.u32(12) + name), ordinal, weak, false);
    }
  }

  void walk_trie(std::deque<std::string>* names) const {
    struct Branch {
      std::uint64_t node;
      std::size_t prefix;
      std::string_view edge;
    };
    std::vector<Branch> pending(trie_.empty() ? 0 : 1);
    std::string name;
    // Nodes do not overlap, so more bytes than the trie has mean a loop.
    for (std::uint64_t walked = 0; !pending.empty();) {
      const Branch branch = pending.back();
      pending.pop_back();
      name.resize(branch.prefix);
      name += branch.edge;
      Cursor node(trie_, branch.node);
      if (Cursor entry(node.take(node.number())); !entry.at_end()) {
        if ((entry.number() & reexport_flag) != 0) {
          library(static_cast<std::int64_t>(entry.number()));
          entry.text();
          has_reexports_ = true;
        }
        if (names != nullptr) names->push_back(name);
      }
      for (int children = node.byte(); children > 0; --children) {
        const std::string_view edge = node.text();
        pending.push_back({node.number(), name.size(), edge});
      }
      walked += node.position() - branch.node;
      if (walked > trie_.size() || name.size() > longest_name)
        throw Error::damaged("malformed: the export trie loops");
    }
  }

  // The export's entry; empty if there is none.
  std::string_view find_exactly(std::string_view name) const {
    for (std::optional<std::uint64_t> next = 0; next && !trie_.empty();) {
      Cursor node(trie_, *std::exchange(next, std::nullopt));
      const std::string_view entry = node.take(node.number());
      if (name.empty() && !entry.empty()) return entry;
      // Apple's linker may hang a name, and longer ones after it, on an empty edge.
      std::size_t matched = 0;
      for (int children = node.byte(); children > 0 && matched == 0; --children) {
        const std::string_view edge = node.text();
        const std::uint64_t child = node.number();
        if (!name.starts_with(edge)) continue;
        matched = edge.size();
        next = child;
      }
      name.remove_prefix(matched);
    }
    return {};
  }

  std::string_view find(std::string_view name) const {
    const std::string_view entry = find_exactly(std::string("_").append(name));
    return entry.empty() && !name.starts_with('_') ? find_exactly(name) : entry;
  }

  DyldTables tables_;
  std::deque<std::string> bytes_;
  std::string_view trie_;
  std::vector<Import> imports_;
  std::set<std::pair<std::string_view, std::int64_t>> seen_;
  mutable bool has_reexports_ = false;
  mutable std::deque<std::string> names_;
  mutable std::map<std::string, Import> forwards_;
};

}  // namespace

std::unique_ptr<SymbolTable> read_macho_symbols(const Source& slice) {
  return std::make_unique<MachOSymbols>(slice, find_dyld_tables(slice));
}

}  // namespace cudalink
