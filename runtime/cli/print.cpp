#include "print.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "schema/layout.hpp"

namespace kerndock::cli {
namespace {

/// Past this many elements, only each dimension's ends are printed.
constexpr std::size_t most_in_full = 1000;
constexpr std::int64_t kept_at_each_end = 3;

void print_axis(const Array& array, std::size_t axis, std::size_t offset, std::ostream& out) {
  const Shape& shape = array.layout.shape();
  if (axis == shape.size()) {
    out << to_string(array.at(offset), array.type.element);
    return;
  }
  out << '[';
  for (std::int64_t i = 0; i < shape[axis]; ++i) {
    if (i != 0) out << ", ";
    if (array.size() > most_in_full && i == kept_at_each_end && shape[axis] > 2 * i) {
      out << "..., ";
      i = shape[axis] - kept_at_each_end;
    }
    print_axis(array, axis + 1, offset + i * array.layout.strides()[axis], out);
  }
  out << ']';
}

}  // namespace

std::optional<std::string> as_text(const Array& array) {
  const std::size_t end = array.bytes.find('\0');
  if (array.type.size != 1 || end == std::string::npos || end < 2 || end > most_in_full ||
      array.bytes.find_first_not_of('\0', end) != std::string::npos) {
    return std::nullopt;
  }
  const std::string text = array.bytes.substr(0, end);
  const bool printable =
      std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
  return printable ? std::optional(text) : std::nullopt;
}

void print(const RunReport& report, std::ostream& out) {
  for (const auto& [name, values, file] : report.outputs) {
    const std::string summary = to_string(values.type) + to_string(values.layout.shape());
    if (!file.empty()) {
      out << text("{} is in {}  # {}\n", name, file.native(), summary);
      continue;
    }
    out << name << " = ";
    const std::optional<std::string> letters = as_text(values);
    if (letters) out << '"' << *letters << "\"  # ";
    values.size() == 0 ? void(out << "[]") : print_axis(values, 0, 0, out);
    out << (values.size() > most_in_full ? "  # " + summary : "") << '\n';
  }
}

void print(const std::vector<Listing>& plugins, std::ostream& out) {
  for (const auto& [manifest, location] : plugins) {
    out << text("{} {}  {}\n", manifest.name, manifest.version, location);
    for (const KernelSchema& kernel : manifest.kernels) {
      out << text("  {}{}\n", kernel.full_name, kernel.parameter_list());
      if (!kernel.doc.empty()) out << "      " << split(trim(kernel.doc), '\n').front() << '\n';
    }
    for (const GlobalSchema& global : manifest.globals) {
      out << text("  {}: global {}[{}]\n", global.full_name, to_string(global.type), global.count);
    }
  }
}

void print(const BuildReport& report, std::ostream& out) {
  out << text("{}: {}\n", report.file.native(), join(report.contents, ", "));
}

}  // namespace kerndock::cli
