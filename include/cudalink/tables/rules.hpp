#pragma once

// The tables of rules/, with a user's rows merged in. docs/tables.md describes the files.

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cudalink/base/text.hpp"
#include "cudalink/base/version.hpp"

namespace cudalink {

// One row, already checked against its table's columns. A column that the row leaves out reads as empty.
class Row {
 public:
  explicit Row(std::map<std::string, Strings> cells) : cells_(std::move(cells)) {}

  Strings list(const std::string& column) const;
  std::string text(const std::string& column) const { return join(list(column), ""); }
  bool flag(const std::string& column) const { return text(column) == "true"; }
  std::optional<Version> version(const std::string& column) const { return Version::parse(text(column)); }

 private:
  std::map<std::string, Strings> cells_;
};

class Rules {
 public:
  // Throws if a file in one of the folders is not a valid table.
  explicit Rules(const Strings& user_folders = {});

  // The rows of the table `Typed::table`, each made by `Typed::from(row)`. A user's new rows come first.
  template <class Typed>
  const std::vector<Typed>& all() const {
    std::shared_ptr<void>& cached = typed_[std::string(Typed::table)];
    if (!cached) {
      auto typed = std::make_shared<std::vector<Typed>>();
      for (const Row& row : rows(std::string(Typed::table))) typed->push_back(Typed::from(row));
      cached = std::move(typed);
    }
    return *static_cast<const std::vector<Typed>*>(cached.get());
  }

 private:
  std::vector<Row> rows(const std::string& table) const;

  std::map<std::string, std::vector<Row>> user_rows_;
  mutable std::map<std::string, std::shared_ptr<void>> typed_;
};

struct EmbeddedTable {
  std::string_view name;
  std::string_view json;
};

// Generated from rules/ by the build.
std::span<const EmbeddedTable> embedded_tables();

}  // namespace cudalink
