#include "cudalink/python/requirement.hpp"

#include <algorithm>

#include "cudalink/base/package_name.hpp"

namespace cudalink {
namespace {

// Evaluates a marker such as: sys_platform == "linux" and (extra == 'cu12' or python_version < "3.12")
class MarkerReader {
 public:
  MarkerReader(std::string_view marker, const MarkerValues& values, std::string_view extra)
      : rest_(marker), values_(values), extra_(extra) {}

  bool holds() {
    const bool result = any_of(0);
    return result && !is_malformed_ && trim(rest_).empty();
  }

 private:
  struct Operand {
    std::string variable;  // empty for a quoted string
    std::optional<std::string> value;
  };

  bool take(std::string_view word) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view take_while(std::string_view letters) {
    rest_ = trim(rest_);
    const std::string_view word = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool any_of(int depth) {
    bool result = all_of(depth);
    while (take("or")) result = all_of(depth) || result;
    return result;
  }

  bool all_of(int depth) {
    bool result = term(depth);
    while (take("and")) result = term(depth) && result;
    return result;
  }

  bool term(int depth) {
    constexpr int deepest = 50;
    if (depth == deepest || !take("(")) return comparison();
    const bool result = any_of(depth + 1);
    is_malformed_ = !take(")") || is_malformed_;
    return result;
  }

  Operand operand() {
    for (const char* quote : {"\"", "'"}) {
      if (!take(quote)) continue;
      const std::string text(rest_.substr(0, rest_.find(quote)));
      rest_.remove_prefix(text.size());
      is_malformed_ = !take(quote) || is_malformed_;
      return {"", text};
    }
    const std::string variable =
        replace_all(std::string(take_while("abcdefghijklmnopqrstuvwxyz_.")), ".", "_");
    if (variable == "extra") return {variable, std::string(extra_)};
    const auto known = values_.find(variable);
    return {variable, known == values_.end() ? std::nullopt : std::optional(known->second)};
  }

  bool comparison() {
    Operand left = operand();
    const bool is_negated = take("not");
    const std::string sign(take("in") ? "in" : take_while("<>=!~"));
    Operand right = operand();
    if (sign.empty()) is_malformed_ = true;
    if (!left.value || !right.value) return false;
    const std::string variable = left.variable + right.variable;
    if (variable == "extra") {
      left.value = normalised_name(*left.value);
      right.value = normalised_name(*right.value);
    }
    if (sign == "in") return right.value->contains(*left.value) != is_negated;
    if (variable.ends_with("_version") && is_package_version(*left.value))
      return version_meets(*left.value, sign + *right.value);
    return left.value == right.value ? sign.ends_with('=') && sign != "!=" : sign == "!=";
  }

  std::string_view rest_;
  const MarkerValues& values_;
  std::string_view extra_;
  bool is_malformed_ = false;
};

}  // namespace

Requirement Requirement::parse(std::string_view line) {
  const std::size_t semicolon = std::min(line.find(';'), line.size());
  std::string_view rest = trim(line.substr(0, semicolon));
  const std::string_view name = rest.substr(0, rest.find_first_of(" \t[(<>=!~@"));
  Requirement requirement{.name = normalised_name(name),
                          .marker = std::string(trim(line.substr(std::min(semicolon + 1, line.size()))))};
  rest = trim(rest.substr(name.size()));
  if (const std::size_t end = rest.find(']'); rest.starts_with('[') && end != std::string_view::npos) {
    for (const std::string& extra : split_items(rest.substr(1, end - 1), ","))
      requirement.extras.push_back(normalised_name(extra));
    rest = trim(rest.substr(end + 1));
  }
  // After @ comes an address, which says nothing of the version.
  if (!rest.starts_with('@')) requirement.specifiers = join(split_items(rest, " \t()"), "");
  return requirement;
}

bool Requirement::applies(const MarkerValues& values, std::string_view extra) const {
  return marker.empty() || MarkerReader(marker, values, extra).holds();
}

}  // namespace cudalink
