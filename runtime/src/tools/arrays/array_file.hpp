#pragma once

// Arrays in files of any format.

#include <optional>
#include <span>

#include "base/file.hpp"
#include "tools/arrays/input_files.hpp"
#include "tools/arrays/pictures.hpp"
#include "tools/arrays/table.hpp"

namespace kerndock::tools {

/// Reads `.npy`, raw `.bin`, an image, or else a table in text. The result has
/// `lane_type(wanted.type)`.
Array read_array_file(const InputFiles& files, const fs::path& path, const Wanted& wanted,
                      Pictures& pictures);

/// Which of `types` a file is stored in, or for an image is best for it. A table has none.
std::optional<Type> type_for_file(const InputFiles& files, const fs::path& path,
                                  std::span<const Type> types);

/// Whether a word is a file's name, or ends as an array's would.
bool looks_like_a_file(const fs::path& word);

/// Throws unless `write_array_file` knows the format, and the folder is there.
void check_destination(const fs::path& path);

/// Writes `.npy`, `.csv` or an image, for which it needs the rest. A file that was there is
/// replaced only once the new one is whole.
void write_array_file(const fs::path& path, const Array& array, const Wanted& wanted = {},
                      const Pictures& pictures = Pictures());

}  // namespace kerndock::tools
