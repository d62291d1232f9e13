// The names of GPU architectures and of the images built for them, such as sm_90a and compute_80.

#include "cudalink/formats/fatbin.hpp"

namespace cudalink {
namespace {

std::string_view letter_of(Arch::Suffix suffix) {
  if (suffix == Arch::Suffix::a) return "a";
  return suffix == Arch::Suffix::f ? "f" : "";
}

Arch::Suffix suffix_of(std::string_view name) {
  if (name.ends_with('a')) return Arch::Suffix::a;
  return name.ends_with('f') ? Arch::Suffix::f : Arch::Suffix::none;
}

}  // namespace

std::optional<Arch> Arch::parse(std::string_view text) {
  for (const std::string_view prefix : {"sm_", "compute_"}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  const Suffix suffix = suffix_of(text);
  if (suffix != Suffix::none) text.remove_suffix(1);
  const auto sm = parse_int(text);
  if (!sm || *sm < 10 || *sm > 999) return std::nullopt;
  return Arch{*sm, suffix};
}

std::string Arch::name() const { return fmt("{}{}", sm, letter_of(suffix)); }

std::string Arch::dotted() const { return fmt("{}.{}{}", sm / 10, sm % 10, letter_of(suffix)); }

std::string DeviceImage::name() const {
  switch (kind) {
    case Kind::sass: return "sm_" + arch.name();
    case Kind::ptx: return "compute_" + arch.name();
    case Kind::lto: return "lto_" + arch.name();
    case Kind::other: break;
  }
  return "other_" + arch.name();
}

std::string_view kind_name(DeviceImage::Kind kind) {
  constexpr std::string_view names[] = {"sass", "ptx", "lto", "other"};
  return names[static_cast<int>(kind)];
}

}  // namespace cudalink
