#pragma once

// Decoding text files into UTF-8, and making text safe to print.

#include <cstddef>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace kerndock {

/// Text as an editor or a spreadsheet saved it, made into UTF-8 with no byte-order mark, and with
/// `\n` at the end of each line. Throws if it is not text.
std::string decode_text(std::string bytes);

/// The same for a file, which may have at most `limit` bytes.
std::string read_text_file(const fs::path& path, std::size_t limit);

/// `text`, with every control character but tabs and line ends spelled out, so that it can't
/// command a terminal.
std::string printable(std::string_view text);

}  // namespace kerndock
