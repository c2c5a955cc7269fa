#include "print.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "list.hpp"
#include "manifest/describe.hpp"
#include "schema/geometry.hpp"
#include "schema/layout.hpp"
#include "tuned.hpp"

namespace kerndock::cli {
namespace {

/// Past this many elements, only each dimension's ends are printed.
constexpr std::size_t most_in_full = 1000;
constexpr std::int64_t kept_at_each_end = 3;

void print_axis(const tools::Array& array, std::size_t axis, std::size_t offset,
                std::ostream& out) {
  const Shape& shape = array.layout.shape();
  if (axis == shape.size()) {
    out << schema::spell_number(array.at(offset), array.type.element);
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

/// One line for all the overloads and devices on which the same gradients were compared.
void print_gradients(const tools::CheckReport::Kernel& kernel, std::ostream& out) {
  using Words = std::vector<std::string>;
  std::map<std::pair<std::string, std::string>, Words> names;
  for (const auto& gradient : kernel.gradients) {
    names[{gradient.types, gradient.device}].push_back(gradient.name);
  }
  std::map<std::pair<Words, std::string>, Words> devices;
  for (const auto& [where, some] : names) devices[{some, where.first}].push_back(where.second);
  std::map<std::pair<Words, Words>, Words> types;
  for (const auto& [what, some] : devices) types[{what.first, some}].push_back(what.second);
  for (const auto& [line, some] : types) {
    out << text("  compared with finite differences: {}, on {}{}{}\n", list_of(line.first, "and"),
                list_of(line.second, "and"), some.front().empty() ? "" : ", for ",
                list_of(some, "and"));
  }
}

void print_rules(const image::LaunchRules& rules, std::ostream& out) {
  std::vector<std::string> parts;
  if (rules.block) parts.push_back("a block of " + schema::spell_axes(*rules.block));
  if (rules.largest_block) {
    parts.push_back("at most " +
                    counted(image::LaunchRules::product(*rules.largest_block), "thread"));
  }
  if (rules.cluster && image::LaunchRules::product(*rules.cluster) > 1) {
    parts.push_back("clusters of " + schema::spell_axes(*rules.cluster));
  }
  if (!parts.empty()) out << "      compiled for " << list_of(parts, "and") << '\n';
}

void print_function(const tools::FunctionReport& function, std::ostream& out) {
  const std::string name = image::demangle(function.entry);
  out << "  " << name << (name == function.entry ? "" : "  " + function.entry) << '\n';
  std::vector<std::string> places;
  for (const auto& [offset, size] : function.parameters) {
    places.push_back(text("{}@{}", size, offset));
  }
  out << text("      parameters (bytes@offset): {}\n", places.empty() ? "none" : join(places, " "));
  if (const std::optional<image::Resources>& used = function.resources) {
    out << text("      {} registers; bytes of memory: {} shared, {} local, {} constant\n",
                used->registers, used->shared, used->local, used->constant);
  }
  print_rules(function.rules, out);
  if (const std::optional<tools::Occupancy>& occupancy = function.occupancy) {
    out << text("      occupancy on {}: {:.0f}%, with {} of {} threads on a multiprocessor\n",
                occupancy->device, 100 * occupancy->fraction, counted(occupancy->blocks, "block"),
                occupancy->block);
  }
  for (const std::string& note : function.notes) out << "      note: " << note << '\n';
}

void print_cpu_kernels(const image::Image& image, std::ostream& out) {
  for (const image::Symbol& symbol : image.symbols) {
    if (symbol.is_global()) continue;
    std::string how = "compiled from source";
    if (!symbol.from_source_because.empty()) how += ", because " + symbol.from_source_because;
    if (symbol.cpu_outline) how = text("translated from {} PTX", image.target);
    if (!symbol.absent_because.empty()) how = "missing, because " + symbol.absent_because;
    out << text("  {}: {}\n", symbol.name, how);
  }
}

void print_image(const tools::ImageReport& report, std::ostream& out) {
  const image::Image& image = report.image;
  out << text("\n{}: {}", image.source, trim(image.label()));
  if (!image.absent_because.empty()) out << " is missing, because " << image.absent_because;
  if (!image.data.empty()) out << text(", {} bytes", image.data.size());
  if (image.kind == image::ImageKind::ptx && report.arch.starts_with("sm_")) {
    out << ", assembled for " << report.arch;
  }
  if (report.constant_variable_bytes != 0) {
    out << text(", with {} bytes of __constant__ variables", report.constant_variable_bytes);
  }
  out << '\n';
  if (image.kind == image::ImageKind::cpu) print_cpu_kernels(image, out);
  for (const tools::FunctionReport& function : report.functions) print_function(function, out);
}

void print_manifest(const manifest::Manifest& manifest, const std::string& location,
                    std::ostream& out) {
  const PluginInfo plugin = manifest::describe(manifest, location);
  print_heading(plugin, Detail::whole, out);
  for (const schema::KernelSchema& kernel : manifest.kernels) {
    print_kernel(manifest::describe(kernel), Detail::whole, out, kernel.is_private);
  }
  print_globals(plugin, out);
}

}  // namespace

std::optional<std::string> as_text(const tools::Array& array) {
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

void print(const tools::RunReport& report, std::ostream& out) {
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

void print(const tools::BuildReport& report, std::ostream& out) {
  out << text("{}: {}\n", report.file.native(),
              report.contents.empty() ? "steps, and no code" : join(report.contents, ", "));
}

void print(const tools::CacheReport& report, std::ostream& out) {
  for (const compile::Cache::Entry& entry : report.entries) {
    out << text("{:>10}  {}\n", entry.bytes, entry.label);
  }
  out << text("{}: {} {}, of {} bytes\n", report.folder.native(),
              report.cleared ? "removed" : "holds", counted(std::ssize(report.entries), "item"),
              report.bytes());
}

void print(const tools::CheckReport& report, std::ostream& out) {
  for (const tools::CheckReport::Kernel& kernel : report.kernels) {
    out << text("{:8}{}", kernel.status(), kernel.name);
    if (kernel.cases != 0) {
      out << text(": {} on {}", counted(static_cast<std::int64_t>(kernel.cases), "case"),
                  list_of(kernel.devices, "and"));
    }
    out << '\n';
    for (const tools::CheckReport::Finding& finding : kernel.findings) {
      out << text("  {}: {}\n    on {}{}{}", to_string(finding.fault.kind), finding.fault.message,
                  finding.device, finding.sizes.empty() ? "" : ", with ", finding.sizes);
      if (finding.cases > 1) out << text(", and in {} more", finding.cases - 1);
      out << "\n    " << finding.command << '\n';
    }
    print_gradients(kernel, out);
    for (const std::string& note : kernel.notes) out << "  note: " << note << '\n';
    for (const std::string& reason : kernel.skipped) out << "  skipped: " << reason << '\n';
  }
  if (!report.no_gpu_because.empty()) out << "skipped the GPU: " << report.no_gpu_because << '\n';
  out << text("{} passed, {} failed, {} skipped\n", report.count("passed"), report.count("failed"),
              report.count("skipped"));
}

void print(const tools::BenchReport& report, std::ostream& out) {
  out << text("{} on {} ({}), over {} calls\n", report.kernel, report.device, report.model,
              report.calls);
  out << text("  device time  {:.2f} us\n", report.device_microseconds);
  if (report.host_microseconds) {
    out << text("  host cost    {:.2f} us\n", *report.host_microseconds);
  }
  out << text("  memory       {:.1f} GB/s for {} bytes, {:.2f}x a large copy's {:.1f} GB/s\n",
              report.gigabytes_per_second(), report.bytes,
              report.gigabytes_per_second() / report.copy_gigabytes_per_second,
              report.copy_gigabytes_per_second);
  out << text(
      "  buffers      {}, {}\n", counted(report.buffer_sets, "set"),
      report.outgrows_cache ? "too large to stay in the cache" : "which may stay in the cache");
}

// It runs in every build, so it says nothing.
void print(const tools::ChecksumReport& /*report*/, std::ostream& /*out*/) {}

void print(const tools::HeaderReport& report, std::ostream& out) {
  out << text("{}: {}::Plugin, with {}\n", report.file.native(), report.cpp_namespace,
              counted(std::ssize(report.kernels), "kernel"));
}

void print(const tools::NewReport& report, std::ostream& out) {
  out << text("{}: {}\nkernels: {}\n", report.folder.native(), join(report.files, ", "),
              join(report.kernels, ", "));
  if (!report.globals.empty()) out << text("globals: {}\n", join(report.globals, ", "));
  if (!report.inferred.empty()) out << text("inferred: {}\n", join(report.inferred, ", "));
  for (const auto& [kernel, reason] : report.loose) out << text("loose: {}: {}\n", kernel, reason);
  out << text("next: kerndock build {} -o plugins\n", report.folder.native());
}

void print(const tools::InspectReport& report, std::ostream& out) {
  if (report.ptx) {
    out << *report.ptx;
    return;
  }
  report.manifest ? print_manifest(*report.manifest, report.location, out)
                  : void(out << report.location << '\n');
  print_tuned(report.tuned, "  ", out);
  for (const tools::ImageReport& image : report.images) print_image(image, out);
  if (!report.extracted.empty()) out << '\n';
  for (const fs::path& file : report.extracted) out << "wrote " << file.native() << '\n';
}

}  // namespace kerndock::cli
