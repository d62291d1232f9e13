// Reads the JSON tables, checks each row against its table's columns, and merges a user's rows with the
// built-in ones.

#include "cudalink/tables/rules.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cudalink/base/error.hpp"
#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

using Json = nlohmann::json;

constexpr int table_format = 1;
constexpr std::uint64_t largest_table = 4 << 20;

struct Column {
  std::string type;  // text, list, version or flag
  bool required = false;
};

struct Table {
  std::string key;
  std::map<std::string, Column> columns;
  Json rows;
};

std::string suggestion(const std::string& word, const Strings& known) {
  const Strings similar = similar_words(word, known);
  return similar.empty() ? "known: " + join(known, ", ") : fmt("did you mean \"{}\"?", similar.front());
}

Table built_in_table(const std::string& name) {
  const auto tables = embedded_tables();
  const auto embedded = std::ranges::find(tables, name, &EmbeddedTable::name);
  if (embedded == tables.end()) {
    Strings names;
    for (const EmbeddedTable& table : tables) names.emplace_back(table.name);
    throw Error::usage(fmt("there is no table \"{}\"; {}", name, suggestion(name, names)));
  }
  Json file = Json::parse(embedded->json);
  Table table{.key = file.at("key"), .rows = std::move(file.at("rows"))};
  for (const auto& [column, description] : file.at("columns").items()) {
    // "optional list: what it means"
    const Strings words = split_items(split(description.get<std::string>(), ":").front(), " ");
    table.columns[column] = {words.back(), words.front() != "optional"};
  }
  return table;
}

Strings read_cell(const Json& value, const std::string& name, const Column& column) {
  Strings cell;
  // A view, since copying a deeply nested value would overflow the stack.
  const bool is_list = value.is_array() && column.type == "list";
  for (const Json& item : is_list ? std::span(value.get_ref<const Json::array_t&>()) : std::span(&value, 1)) {
    // A fraction would lose digits: 535.10 reads as 535.1.
    if (item.is_number_float()) throw Error::usage(fmt("put the value of \"{}\" in quotes", name));
    if (item.is_structured() || item.is_null())
      throw Error::usage(fmt("\"{}\" must be a {}", name, column.type));
    cell.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  }
  if (column.type == "version" && !Version::parse(cell.front())) {
    throw Error::usage(fmt("\"{}\" must be a version such as \"12.9\", not \"{}\"", name, cell.front()));
  }
  if (column.type == "flag" && !value.is_boolean())
    throw Error::usage(fmt("\"{}\" must be true or false", name));
  return cell;
}

Row read_row(const Json& row, const Table& table) {
  if (!row.is_object()) throw Error::usage("a row must be an object, in braces");
  std::map<std::string, Strings> cells;
  for (const auto& [written, value] : row.items()) {
    const auto column = table.columns.find(lower_case(trim(written)));
    if (column == table.columns.end()) {
      Strings names;
      for (const auto& known : table.columns) names.push_back(known.first);
      throw Error::usage(fmt("there is no column \"{}\"; {}", written, suggestion(written, names)));
    }
    cells[column->first] = read_cell(value, column->first, column->second);
  }
  for (const auto& [name, column] : table.columns) {
    if (column.required && !cells.contains(name)) throw Error::usage(fmt("\"{}\" is missing", name));
  }
  return Row(std::move(cells));
}

std::vector<Row> read_rows(const Json& rows, const Table& table) {
  std::vector<Row> read;
  for (const Json& row : rows) {
    try {
      read.push_back(read_row(row, table));
    } catch (const Error& error) {
      throw Error::usage(fmt("row {}: {}", read.size() + 1, error.what()));
    }
  }
  return read;
}

std::vector<Row> read_user_table(const std::string& name, const std::string& text) {
  const Table table = built_in_table(name);
  Json file;
  try {
    file = Json::parse(text, nullptr, true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error::usage(fmt("not JSON in UTF-8:{}", message.substr(message.find(']') + 1)));
  }
  if (!file.contains("rows") || !file["rows"].is_array()) {
    throw Error::usage(R"(expected {"format": 1, "rows": [...]})");
  }
  if (file.contains("format") && file["format"] != table_format) {
    throw Error::usage(fmt("its \"format\" is not {}, the one that this cudalink reads", table_format));
  }
  return read_rows(file["rows"], table);
}

}  // namespace

Strings Row::list(const std::string& column) const {
  const auto cell = cells_.find(column);
  return cell == cells_.end() ? Strings{} : cell->second;
}

Rules::Rules(const Strings& user_folders) {
  const auto files = host_file_system();
  for (const std::string& folder : user_folders) {
    if (!files->is_folder(folder)) throw Error::of_option("--rules", fmt(" {}: no such folder", folder));
    bool any = false;
    for (const std::string& name : files->names_in(folder)) {
      if (name.starts_with('.') || !lower_case(name).ends_with(".json")) continue;
      any = true;
      const std::string path = join_path(folder, name);
      const std::string table = lower_case(name.substr(0, name.rfind('.')));
      try {
        const SourcePointer source = open_file(path);
        if (source->size() > largest_table) throw Error::usage("it is over the limit of 4 MiB for a table");
        for (Row& row : read_user_table(table, source->read(0, source->size(), "the file")))
          user_rows_[table].push_back(std::move(row));
      } catch (const Error& error) {
        throw Error::usage(fmt("{}: {}", path, error.what()));
      }
    }
    if (!any)
      throw Error::of_option("--rules", fmt(" {}: it holds no table, such as frameworks.json", folder));
  }
}

std::vector<Row> Rules::rows(const std::string& name) const {
  const Table table = built_in_table(name);
  std::vector<Row> merged = read_rows(table.rows, table);
  const auto user = user_rows_.find(name);
  if (user == user_rows_.end()) return merged;
  const auto key_of = [&](const Row& row) { return lower_case(row.text(table.key)); };
  std::ptrdiff_t added = 0;
  for (const Row& row : user->second) {
    if (const auto same = std::ranges::find(merged, key_of(row), key_of); same != merged.end()) {
      *same = row;
    } else {
      merged.insert(merged.begin() + added++, row);
    }
  }
  return merged;
}

}  // namespace cudalink
