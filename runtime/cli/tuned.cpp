#include "tuned.hpp"

#include <nlohmann/json.hpp>

namespace kerndock::cli {

using nlohmann::ordered_json;

ordered_json integers_to_json(const NamedIntegers& values) {
  ordered_json json = ordered_json::object();
  for (const auto& [name, value] : values) json[name] = value;
  return json;
}

ordered_json block_to_json(const Dim3& block) {
  return block.axes != 0 ? ordered_json{block.x, block.y, block.z} : ordered_json();
}

void print_tuned(std::span<const tools::TunedStatus> tuned, std::string_view margin,
                 std::ostream& out) {
  for (const auto& [entry, problem] : tuned) {
    out << text("{}{} {} on {}{}{}{}: {}  ({})\n", margin, problem.empty() ? "tuned" : "unused",
                entry.kernel.substr(0, entry.kernel.find('.') + 1) + entry.choice.function,
                entry.arch == "cpu" ? "a CPU of " + entry.device : entry.device,
                entry.sizes.empty() ? "" : ", ", entry.is_exact ? "only for " : "",
                schema::spell(entry.sizes), to_string(entry.choice.configuration), entry.origin);
    if (!problem.empty()) out << text("{}  passed over: {}\n", margin, problem);
  }
}

ordered_json tuned_to_json(std::span<const tools::TunedStatus> tuned) {
  ordered_json json = ordered_json::array();
  for (const auto& [entry, problem] : tuned) {
    json.push_back({{"kernel", entry.kernel},
                    {"function", entry.choice.function},
                    {"device", entry.device},
                    {"arch", entry.arch},
                    {"sizes", integers_to_json(entry.sizes)},
                    {"exact", entry.is_exact},
                    {"constants", integers_to_json(entry.choice.configuration.constants)},
                    {"block", block_to_json(entry.choice.configuration.block)},
                    {"origin", entry.origin},
                    {"in_force", problem.empty()},
                    {"problem", problem.empty() ? ordered_json() : ordered_json(problem)}});
  }
  return json;
}

}  // namespace kerndock::cli
