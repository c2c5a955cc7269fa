#include "json.hpp"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "list_json.hpp"
#include "manifest/describe.hpp"
#include "print.hpp"
#include "tuned.hpp"

namespace kerndock::cli {
namespace {

using Json = nlohmann::ordered_json;

Json real_to_json(double value, Element element) {
  constexpr double exact_integers = 0x1p53;
  if (!std::isfinite(value)) return number_to_json(value);
  if (value == std::trunc(value) && std::abs(value) < exact_integers &&
      (value != 0 || !std::signbit(value))) {
    return static_cast<std::int64_t>(value);
  }
  // An f32's 0.1 is printed as 0.1, and not with the digits that widening it would add.
  const std::string shortest = schema::spell_number(value, element);
  std::from_chars(shortest.data(), shortest.data() + shortest.size(), value);
  return value;
}

Json to_json(const tools::Array& array) {
  const Element element = array.type.element;
  Json values = Json::array();
  for (std::size_t i = 0; i < array.size(); ++i) {
    const schema::Number number = array.at(i);
    if (const auto* integer = std::get_if<std::int64_t>(&number)) {
      values.push_back(element == Element::boolean ? Json(*integer != 0) : Json(*integer));
    } else if (const auto* big = std::get_if<std::uint64_t>(&number)) {
      values.push_back(*big);
    } else if (const auto* real = std::get_if<double>(&number)) {
      values.push_back(real_to_json(*real, element));
    } else {
      values.push_back(real_to_json(std::get<std::complex<double>>(number).real(), element));
      values.push_back(real_to_json(std::get<std::complex<double>>(number).imag(), element));
    }
  }
  return values;
}

const char* kind_of(const image::Image& image) {
  if (image.is_for_gpu()) return image.kind == image::ImageKind::cubin ? "cubin" : "ptx";
  return image.kind == image::ImageKind::cpu ? "cpu" : "host";
}

Json cpu_kernels_to_json(const image::Image& image) {
  Json json = Json::array();
  for (const image::Symbol& symbol : image.symbols) {
    if (symbol.is_global()) continue;
    Json& item = json.emplace_back(Json{{"name", symbol.name}});
    if (!symbol.absent_because.empty()) {
      item["absent_because"] = symbol.absent_because;
    } else {
      item["made_from"] = symbol.cpu_outline ? "ptx" : "source";
    }
    if (!symbol.from_source_because.empty()) item["because"] = symbol.from_source_because;
  }
  return json;
}

Json to_json(const std::vector<image::SourceLine>& lines) {
  Json json = Json::array();
  for (const auto& [file, line] : lines) json.push_back({{"file", file}, {"line", line}});
  return json;
}

Json to_json(const tools::FunctionReport& function, const tools::ImageReport& image) {
  Json json{{"entry", function.entry},
            {"name", image::demangle(function.entry)},
            {"arch", image.arch},
            {"kind", kind_of(image.image)},
            {"source", image.image.source}};
  const image::Resources used = function.resources.value_or(image::Resources{});
  for (const auto& [key, value] : std::initializer_list<std::pair<const char*, std::uint64_t>>{
           {"registers", used.registers},
           {"shared_bytes", used.shared},
           {"local_bytes", used.local},
           {"constant_bytes", used.constant},
           {"spill_store_bytes", used.spill_stores},
           {"spill_load_bytes", used.spill_loads}}) {
    json[key] = function.resources ? Json(value) : Json();
  }
  json["params"] = Json::array();
  for (const auto& [offset, size] : function.parameters) {
    json["params"].push_back({{"offset", offset}, {"size", size}});
  }
  json.update({{"spill_lines", to_json(used.spill_lines)},
               {"local_lines", to_json(used.local_lines)},
               {"notes", function.notes}});
  const image::LaunchRules& rules = function.rules;
  if (rules.block) json["required_block"] = *rules.block;
  if (rules.largest_block) json["max_threads"] = image::LaunchRules::product(*rules.largest_block);
  if (rules.cluster) json["required_cluster"] = *rules.cluster;
  if (const std::optional<tools::Occupancy>& occupancy = function.occupancy) {
    json["occupancy"] = {{"device", occupancy->device},
                         {"block", occupancy->block},
                         {"blocks", occupancy->blocks},
                         {"fraction", occupancy->fraction}};
  }
  return json;
}

}  // namespace

void print_json(const tools::RunReport& report, std::ostream& out) {
  Json json{{"device", report.device}, {"outputs", Json::object()}};
  for (const auto& [name, values, file] : report.outputs) {
    if (!file.empty()) {
      json["files"][name] = file.native();
      continue;
    }
    json["outputs"][name] = to_json(values);
    if (const auto letters = as_text(values)) json["text"][name] = *letters;
  }
  write_json(json, out);
}

void print_json(const Listing& listing, std::ostream& out) {
  write_json(listing_to_json(listing.plugins), out);
}

void print_json(const tools::BuildReport& report, std::ostream& out) {
  write_json({{"plugin", report.plugin},
              {"file", report.file.native()},
              {"contents", report.contents},
              {"warnings", report.warnings}},
             out);
}

void print_json(const tools::CacheReport& report, std::ostream& out) {
  Json entries = Json::array();
  for (const compile::Cache::Entry& entry : report.entries) {
    entries.push_back({{"label", entry.label},
                       {"bytes", entry.bytes},
                       {"file", entry.file.native()},
                       {"last_used", entry.last_used / 1000000000}});
  }
  write_json({{"folder", report.folder.native()},
              {"bytes", report.bytes()},
              {report.cleared ? "removed" : "entries", entries}},
             out);
}

void print_json(const tools::CheckReport& report, std::ostream& out) {
  Json kernels = Json::array();
  for (const tools::CheckReport::Kernel& kernel : report.kernels) {
    Json findings = Json::array();
    for (const auto& [fault, device, number, sizes, command, cases] : kernel.findings) {
      findings.push_back({{"kind", to_string(fault.kind)},
                          {"message", fault.message},
                          {"buffer", fault.buffer.empty() ? Json() : Json(fault.buffer)},
                          {"index", fault.index ? Json(*fault.index) : Json()},
                          {"device", device},
                          {"case", number},
                          {"sizes", sizes},
                          {"command", command},
                          {"cases", cases}});
      if (!fault.values) continue;
      findings.back()["value"] = fault.values->got;
      findings.back()["expected"] = fault.values->expected;
    }
    Json gradients = Json::array();
    for (const auto& [name, types, device, cases] : kernel.gradients) {
      gradients.push_back({{"name", name}, {"types", types}, {"device", device}, {"cases", cases}});
    }
    kernels.push_back({{"name", kernel.name},
                       {"status", kernel.status()},
                       {"cases", kernel.cases},
                       {"devices", kernel.devices},
                       {"findings", findings},
                       {"gradients", gradients},
                       {"notes", kernel.notes},
                       {"skipped", kernel.skipped}});
  }
  write_json(
      {{"passed", report.count("passed")},
       {"failed", report.count("failed")},
       {"skipped", report.count("skipped")},
       {"no_gpu_because", report.no_gpu_because.empty() ? Json() : Json(report.no_gpu_because)},
       {"warnings", report.warnings},
       {"kernels", kernels}},
      out);
}

void print_json(const tools::BenchReport& report, std::ostream& out) {
  write_json({{"kernel", report.kernel},
              {"device", report.device},
              {"model", report.model},
              {"calls", report.calls},
              {"device_us", report.device_microseconds},
              {"host_us", report.host_microseconds ? Json(*report.host_microseconds) : Json()},
              {"bytes", report.bytes},
              {"buffer_sets", report.buffer_sets},
              {"outgrows_cache", report.outgrows_cache},
              {"gb_per_s", report.gigabytes_per_second()},
              {"copy_gb_per_s", report.copy_gigabytes_per_second}},
             out);
}

void print_json(const tools::ConfigReport& report, std::ostream& out) {
  Json json = Json::object();
  // What is spelled for TOML is JSON too, unless a path is not UTF-8.
  for (const auto& [key, value, origin] : report.settings) {
    json[key] = {{"value", Json::accept(value) ? Json::parse(value) : Json(value)},
                 {"origin", origin}};
  }
  write_json({{"settings", json}, {"tuned", tuned_to_json(report.tuned)}}, out);
}

void print_json(const tools::ChecksumReport& report, std::ostream& out) {
  write_json({{"files", std::vector<std::string>(report.files.begin(), report.files.end())}}, out);
}

void print_json(const tools::HeaderReport& report, std::ostream& out) {
  write_json({{"file", report.file.native()},
              {"plugin", report.plugin},
              {"namespace", report.cpp_namespace},
              {"kernels", report.kernels}},
             out);
}

void print_json(const tools::SignReport& report, std::ostream& out) {
  write_json({{"files", std::vector<std::string>(report.files.begin(), report.files.end())}}, out);
}

void print_json(const tools::LockReport& report, std::ostream& out) {
  write_json({{"file", report.file.native()},
              {"plugins", report.lock.plugins},
              {"tuning", report.lock.tuning.empty() ? Json() : Json(report.lock.tuning)},
              {"warnings", report.warnings}},
             out);
}

void print_json(const tools::DoctorReport& report, std::ostream& out) {
  Json devices = Json::array();
  for (const auto& [info, limits, memory] : report.devices) {
    devices.push_back({{"name", info.name},
                       {"model", info.model},
                       {"arch", info.target()},
                       {"sms", info.sms},
                       {"free_bytes", memory.device_free},
                       {"total_bytes", memory.device_total},
                       {"max_block", limits.block},
                       {"max_threads", limits.threads},
                       {"max_grid", limits.grid},
                       {"max_shared_bytes", limits.shared},
                       {"max_cluster", limits.cluster}});
  }
  Json plugins = Json::array();
  for (const tools::DoctorReport::Plugin& plugin : report.plugins) {
    plugins.push_back({{"name", plugin.name},
                       {"version", plugin.version},
                       {"path", plugin.location},
                       {"kernels", plugin.kernels},
                       {"problems", plugin.problems}});
  }
  write_json({{"ok", !report.failed()},
              {"driver", report.driver},
              {"nvrtc", report.nvrtc},
              {"nvjitlink", report.nvjitlink},
              {"notes", report.notes},
              {"cache", report.cache},
              {"device", report.chosen},
              {"devices", devices},
              {"plugins", plugins},
              {"problems", report.problems}},
             out);
}

void print_json(const tools::NewReport& report, std::ostream& out) {
  Json loose = Json::array();
  for (const auto& [kernel, reason] : report.loose) {
    loose.push_back({{"kernel", kernel}, {"reason", reason}});
  }
  write_json({{"plugin", report.plugin},
              {"folder", report.folder.native()},
              {"files", report.files},
              {"kernels", report.kernels},
              {"globals", report.globals},
              {"inferred", report.inferred},
              {"loose", loose},
              {"warnings", report.warnings}},
             out);
}

void print_json(const tools::InspectReport& report, std::ostream& out) {
  Json json{{"kernels", Json::array()}, {"images", Json::array()}, {"path", report.location}};
  for (const tools::ImageReport& entry : report.images) {
    const image::Image& image = entry.image;
    for (const tools::FunctionReport& function : entry.functions) {
      json["kernels"].push_back(to_json(function, entry));
    }
    Json& item = json["images"].emplace_back(
        Json{{"source", image.source},
             {"kind", kind_of(image)},
             {"target", image.target},
             {"bytes", image.data.size()},
             {"constant_variable_bytes", entry.constant_variable_bytes}});
    if (!image.absent_because.empty()) item["absent_because"] = image.absent_because;
    if (image.kind == image::ImageKind::cpu) item["kernels"] = cpu_kernels_to_json(image);
  }
  if (report.manifest) {
    json["plugin"] = plugin_to_json(manifest::describe(*report.manifest, report.location));
    for (const schema::KernelSchema& kernel : report.manifest->kernels) {
      json["schemas"].push_back(schema_to_json(manifest::describe(kernel)));
      json["schemas"].back()["private"] = kernel.is_private;
    }
  }
  json["tuned"] = tuned_to_json(report.tuned);
  if (report.ptx) json["ptx"] = *report.ptx;
  for (const fs::path& file : report.extracted) json["extracted"].push_back(file.native());
  write_json(json, out);
}

}  // namespace kerndock::cli
