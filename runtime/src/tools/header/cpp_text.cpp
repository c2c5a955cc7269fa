#include "tools/header/cpp_text.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "schema/type.hpp"

namespace kerndock::tools::header {
namespace {

// Hosts' programs spell the names that these lists change, so no word may leave or join them.
constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue contract_assert decltype default delete do double dynamic_cast else enum "
    "explicit export extern false float for friend goto if inline int long mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires return short signed sizeof static static_assert static_cast struct "
    "switch template this thread_local throw true try typedef typeid typename typeof union "
    "unsigned using virtual void volatile wchar_t while xor xor_eq defined ";
constexpr std::string_view common_macros =
    " BUFSIZ EOF FALSE HUGE_VAL INFINITY NAN NDEBUG NULL TRUE alloca assert errno i386 linux major "
    "makedev minor offsetof setjmp stderr stdin stdout unix va_arg va_copy va_end va_start "
    "clrbit howmany isclr isset powerof2 roundup setbit emit foreach forever signals slots ";
constexpr std::string_view headers_own_names =
    " Options Plugin by_name_ kernels_ kerndock launch options std stream typed ";
constexpr std::string_view library_functions =
    " abort abs accept access acos alarm asin atan atan2 basename bind cbrt ceil clock clone close "
    "connect cos cosh crypt daemon div drem dup erf erfc exit exp exp2 fabs ffs finite floor fma "
    "fmax fmin fmod fork free gamma hypot index j0 j1 jn kill lgamma link listen log log10 log2 "
    "logb main malloc memcpy memset modf nan nice open pause pipe poll pow printf puts qsort raise "
    "rand random read remainder remove rename revoke rewind rint round scalb select send signal "
    "sin sinh sleep socket sqrt stat swab sync system tan tanh tee tgamma time times timezone tm "
    "trunc truncate uint ulong ushort wait write y0 y1 yn ";

bool is_among(std::string_view words, std::string_view name) {
  return words.find(text(" {} ", name)) != std::string_view::npos;
}

bool is_taken(std::string_view name) {
  return is_among(keywords, name) || is_among(common_macros, name) ||
         is_among(headers_own_names, name);
}

/// The compiler's own names start with `__`, or with `_` and a capital.
std::string to_identifier(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_name_character(c); }, '_');
  if (name.empty() || is_digit(name.front())) return "_" + name;
  const bool is_compilers =
      name.size() > 1 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
  return is_compilers ? "x" + name : name;
}

std::string cpp_lane(Type lane) {
  switch (lane.element) {
    case Element::boolean: return "bool";
    case Element::f8e4m3: return "kerndock::Float8E4M3";
    case Element::f8e5m2: return "kerndock::Float8E5M2";
    case Element::f16: return "kerndock::Half";
    case Element::bf16: return "kerndock::BFloat16";
    case Element::f32: return "float";
    case Element::f64: return "double";
    case Element::c64: return "std::complex<float>";
    case Element::c128: return "std::complex<double>";
    default: return text("std::{}int{}_t", lane.element >= Element::u8 ? "u" : "", 8 * lane.size);
  }
}

/// These reorder what an editor shows, and compilers warn of them.
std::string without_direction_marks(std::string prose) {
  for (const int code : {0x202a, 0x202b, 0x202c, 0x202d, 0x202e, 0x2066, 0x2067, 0x2068, 0x2069}) {
    const std::string mark{'\xe2', static_cast<char>(0x80 | ((code >> 6) & 0x3f)),
                           static_cast<char>(0x80 | (code & 0x3f))};
    prose = replace_all(prose, mark, text("<U+{:X}>", code));
  }
  return prose;
}

}  // namespace

Identifiers identifiers_for(std::span<const std::string> names) {
  Identifiers identifiers;
  std::set<std::string> used;
  for (const std::string& name : names) {
    if (to_identifier(name) == name && !is_taken(name)) used.insert(identifiers[name] = name);
  }
  for (const std::string& name : names) {
    if (identifiers.contains(name)) continue;
    std::string identifier = to_identifier(name);
    while (is_taken(identifier) || used.contains(identifier)) identifier += '_';
    used.insert(identifiers[name] = identifier);
  }
  return identifiers;
}

std::string namespace_for(const std::string& plugin) {
  const std::string name = identifiers_for({&plugin, 1}).at(plugin);
  return is_among(library_functions, name) ? name + "_" : name;
}

bool can_name_a_namespace(std::string_view name) {
  return is_identifier(name) && !is_among(keywords, name) && !is_among(common_macros, name) &&
         name != "std" && name != "kerndock";
}

std::string cpp_type(Type type) {
  if (type.element == Element::bytes) return text("typed::Bytes<{}>", type.size);
  const std::string lane = cpp_lane(schema::lane_type(type));
  return type.lanes == 1 ? lane : text("std::array<{}, {}>", lane, type.lanes);
}

std::string cpp_literal(const Meta& value) {
  if (const std::optional<bool> flag = value.boolean()) return *flag ? "true" : "false";
  if (const std::optional<std::int64_t> whole = value.integer()) {
    // The lowest has no literal.
    const bool is_lowest = *whole == std::numeric_limits<std::int64_t>::min();
    return is_lowest ? text("{} - 1", *whole + 1) : std::to_string(*whole);
  }
  const double real = value.number().value_or(0);
  if (std::isnan(real)) return "std::numeric_limits<double>::quiet_NaN()";
  if (std::isinf(real)) {
    return text("{}std::numeric_limits<double>::infinity()", real < 0 ? "-" : "");
  }
  const std::string digits = text("{}", real);
  return digits.find_first_of(".e") != std::string::npos ? digits : digits + ".0";
}

std::string comment(std::string_view prose, std::string_view indent) {
  const std::string shown =
      without_direction_marks(printable(replace_all(trim(prose), "\r\n", "\n")));
  if (shown.empty()) return "";
  std::string lines;
  for (std::string_view line : split(shown, '\n')) {
    while (!line.empty() && is_space(line.back())) line.remove_suffix(1);
    // Either would join the next line to this one.
    const bool would_continue = line.ends_with('\\') || line.ends_with("?\?/");
    lines +=
        text("{}///{}{}{}\n", indent, line.empty() ? "" : " ", line, would_continue ? " //" : "");
  }
  return lines;
}

std::string wrapped(std::string_view start, std::span<const std::string> items,
                    std::string_view end) {
  constexpr std::size_t columns = 100;
  const std::string indent(start.find_first_not_of(' ') + 4, ' ');
  std::string lines;
  std::string line(start);
  for (const std::string& item : items) {
    const std::string piece = text("{}{}", item, &item == &items.back() ? end : ",");
    if (&item == &items.front()) {
      line += piece;
    } else if (line.size() + 1 + piece.size() <= columns) {
      line.append(" ").append(piece);
    } else {
      lines.append(line).push_back('\n');
      line = indent + piece;
    }
  }
  return text("{}{}{}\n", lines, line, items.empty() ? end : "");
}

}  // namespace kerndock::tools::header
