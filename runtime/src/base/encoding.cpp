#include "base/encoding.hpp"

#include <iconv.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "base/fail.hpp"

namespace kerndock {
namespace {

std::string from_utf16(std::string bytes) {
  iconv_t opened = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail(Code::io, "it is UTF-16, which this system can't convert; save it as UTF-8");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string utf8(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = utf8.data();
  std::size_t left = bytes.size();
  std::size_t room = utf8.size();
  ::iconv(converter.get(), &from, &left, &to, &room);
  if (left != 0) fail(Code::io, "its UTF-16 is damaged at byte {}", bytes.size() - left);
  utf8.resize(utf8.size() - room);
  return utf8;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    bytes = from_utf16(std::move(bytes));
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (bytes.find('\0') != std::string::npos) {
    fail(Code::io, "it holds NUL bytes, so it is not text in UTF-8, or in UTF-16 with a BOM");
  }
  unify_line_ends(bytes);
  return bytes;
}

std::string read_text_file(const fs::path& path, std::size_t limit) {
  std::string bytes = read_file(path, limit);
  return with_context(path.native(), [&] { return decode_text(std::move(bytes)); });
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // UTF-8's second set of controls.
      shown += kerndock::text("\\x{:02x}", next);
      ++at;
    } else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f) {
      shown += kerndock::text("\\x{:02x}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

}  // namespace kerndock
