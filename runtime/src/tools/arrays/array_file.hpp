#pragma once

// Arrays in files of any format.

#include <optional>

#include "base/file.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::tools {

/// Reads `.npy`, raw `.bin`, or else a table in text. The result has `lane_type(wanted.type)`.
Array read_array_file(const fs::path& path, const Wanted& wanted);

/// The type of a file's elements, if its format has one.
std::optional<Type> stored_type(const fs::path& path);

/// Throws unless `write_array_file` knows the format, and the folder is there.
void check_destination(const fs::path& path);

/// Writes `.npy` or `.csv`. A file that was there is replaced only once the new one is whole.
void write_array_file(const fs::path& path, const Array& array);

}  // namespace kerndock::tools
