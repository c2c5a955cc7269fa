#include "tools/arrays/pnm.hpp"

#include <algorithm>
#include <charconv>

#include "base/fail.hpp"

namespace kerndock::tools {
namespace {

constexpr std::string_view pnm_spaces = " \t\n\v\f\r";

bool starts_with_space(std::string_view rest) {
  return !rest.empty() && pnm_spaces.find(rest.front()) != std::string_view::npos;
}

/// Up to its line's end.
void drop_pnm_comment(std::string_view& rest) {
  if (rest.starts_with('#')) rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
}

/// It leaves the space that follows.
std::uint64_t take_pnm_number(std::string_view& rest, std::string_view name) {
  for (drop_pnm_comment(rest); starts_with_space(rest); drop_pnm_comment(rest)) {
    rest.remove_prefix(1);
  }
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  rest = {end, rest.end()};
  drop_pnm_comment(rest);
  if (error != std::errc{} || !starts_with_space(rest)) {
    fail(Code::io, "its header has no number for the {}", name);
  }
  return number;
}

Channels pnm_channels(std::string_view mark) {
  if (mark == "P5" || mark == "P6") return Channels::with(mark == "P6", false);
  if (mark.size() == 2 && mark[0] == 'P' && mark[1] >= '1' && mark[1] <= '7') {
    fail(Code::io, "it is Netpbm's {}, but only binary PGM and PPM are read, which are P5 and P6",
         mark);
  }
  fail(Code::io, "it is not a PGM or a PPM, which start with P5 and P6");
}

/// One space ends a header. A CRLF counts as one, unless the header's lines end in CR alone.
std::size_t length_of_last_space(std::string_view header, std::string_view rest) {
  const bool has_bare_returns =
      header.find('\r') != std::string_view::npos && header.find("\r\n") == std::string_view::npos;
  return rest.starts_with("\r\n") && !has_bare_returns ? 2 : 1;
}

}  // namespace

bool is_pnm(std::string_view start) {
  if (!start.starts_with("P5") && !start.starts_with("P6")) return false;
  const std::size_t next = start.find_first_not_of(pnm_spaces, 2);
  if (next == std::string_view::npos) return false;
  return start[next] == '#' || (next > 2 && start[next] >= '0' && start[next] <= '9');
}

Picture parse_pnm(std::string_view bytes, Reading reading) {
  const Channels channels = pnm_channels(bytes.substr(0, 2));
  std::string_view rest = bytes.substr(2);
  const std::uint64_t cols = take_pnm_number(rest, "width");
  const std::uint64_t rows = take_pnm_number(rest, "height");
  const std::uint64_t white = take_pnm_number(rest, "maxval");
  check_picture_size(rows, cols);
  if (white == 0 || white > 65535) {
    fail(Code::io, "its maxval is {}, but must be from 1 to 65535", white);
  }
  Picture picture{rows, cols, channels, static_cast<std::uint16_t>(white)};
  if (reading == Reading::header) return picture;

  const std::size_t size = picture.sample_count() * picture.bytes_per_sample();
  rest.remove_prefix(length_of_last_space(bytes.substr(0, bytes.size() - rest.size()), rest));
  if (rest.size() < size || rest.find_first_not_of(pnm_spaces, size) != std::string_view::npos) {
    fail(Code::io, "it has {} bytes after its header, but one image of {} rows of {} pixels has {}",
         rest.size(), rows, cols, size);
  }
  if (rest.size() > size && starts_with_space(rest)) {
    fail(
        Code::io,
        "it has {} bytes after its header where its pixels need {}, and both ends could be spaces, "
        "so where they start is in doubt",
        rest.size(), size);
  }
  picture.unpack(reinterpret_cast<const unsigned char*>(rest.data()));
  const std::uint16_t largest = *std::max_element(picture.samples.begin(), picture.samples.end());
  if (largest > white) {
    fail(Code::io, "it has a sample of {}, but its maxval is {}", largest, white);
  }
  return picture;
}

std::string to_pnm(const Picture& picture) {
  const std::vector<unsigned char> packed = picture.pack();
  return text("P{}\n{} {}\n{}\n", picture.channels.has_colour() ? 6 : 5, picture.cols, picture.rows,
              picture.white)
      .append(packed.begin(), packed.end());
}

}  // namespace kerndock::tools
