#pragma once

// The little that has to be read out of Python source and settings files, without running them.

#include "cudalink/base/file_system.hpp"

namespace cudalink {

// Trimmed, without a byte order mark or empty lines. None if the file cannot be read.
Strings lines_of(const FileSystem& files, const std::string& path);
// The values of one field of a .dist-info's or .egg-info's metadata. `field` is in lower case.
Strings metadata_fields(const FileSystem& files, const std::string& info, const std::string& field);

// The contents of the quoted strings, in order. Comments are left out.
Strings string_literals(std::string_view source);
// The statements that start in the first column, each on one line and without comments. Docstrings and the
// bodies of functions, `try` and `if` are left out.
Strings top_level_statements(std::string_view source);

// The value in `name = "value"`, `name: Type = "value"`, `"name": "value"` or `("name", "value")`.
// Empty text for None.
std::optional<std::string> assigned_text(std::string_view source, std::string_view name);

}  // namespace cudalink
