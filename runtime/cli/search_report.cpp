// The report of `tune`, for people and for programs.

#include <nlohmann/json.hpp>

#include "json.hpp"
#include "list_json.hpp"
#include "print.hpp"
#include "tuned.hpp"

namespace kerndock::cli {
namespace {

using nlohmann::ordered_json;

/// Its constants, any `block`, and one more key.
ordered_json trial_to_json(const Configuration& configuration, const char* key,
                           ordered_json value) {
  ordered_json json = integers_to_json(configuration.constants);
  if (configuration.block.axes != 0) json["block"] = block_to_json(configuration.block);
  json[key] = std::move(value);
  return json;
}

ordered_json search_to_json(const TuneReport& search) {
  ordered_json json{{"kernel", search.kernel},
                    {"function", search.function},
                    {"device", search.device},
                    {"model", search.model},
                    {"sizes", integers_to_json(search.sizes)},
                    {"best", integers_to_json(search.best.constants)},
                    {"block", block_to_json(search.best.block)},
                    {"is_default", search.is_default},
                    {"best_us", search.microseconds},
                    {"default_us", search.default_microseconds},
                    {"configurations", search.configurations},
                    {"candidates", search.candidates},
                    {"trials", search.trials()},
                    {"exhaustive", search.is_exhaustive()},
                    {"interrupted", search.was_interrupted},
                    {"written", search.was_written},
                    {"timed", ordered_json::array()},
                    {"rejected", ordered_json::array()}};
  for (const auto& [configuration, time] : search.timed) {
    json["timed"].push_back(trial_to_json(configuration, "microseconds", time));
  }
  for (const auto& [configuration, reason] : search.rejected) {
    json["rejected"].push_back(trial_to_json(configuration, "reason", reason));
  }
  return json;
}

void print_search(const TuneReport& search, std::ostream& out) {
  constexpr std::size_t most_rejected = 20;
  out << text("{} on {} ({}){}{}\n", search.kernel, search.device, search.model,
              search.sizes.empty() ? "" : ", with ", schema::spell(search.sizes));
  for (const auto& [configuration, reason] :
       std::span(search.rejected).first(std::min(search.rejected.size(), most_rejected))) {
    out << text("  rejected {}: {}\n", to_string(configuration), reason);
  }
  if (search.rejected.size() > most_rejected) {
    out << text("  rejected {} more, which --json lists\n", search.rejected.size() - most_rejected);
  }
  const char* cause =
      search.was_interrupted ? ", until it was interrupted" : ", until the budget ran out";
  out << text("  tried {} of {} that suit the call{}\n", search.trials(),
              counted(static_cast<std::int64_t>(search.candidates), "configuration"),
              search.is_exhaustive() ? "" : cause);
  out << text("  default  {:.2f} us  {}\n", search.default_microseconds,
              to_string(search.timed.front().configuration));
  if (search.is_default) {
    out << "  the default stays: nothing was clearly quicker\n";
    return;
  }
  out << text("  best     {:.2f} us  {}  ({:.2f}x as quick)\n", search.microseconds,
              to_string(search.best), search.default_microseconds / search.microseconds);
}

}  // namespace

void print(const tools::TuneCommandReport& report, std::ostream& out) {
  for (const TuneReport& search : report.searches) print_search(search, out);
  if (report.searches.empty()) return;
  if (report.file.empty()) {
    out << "nothing was written, since there was no -o FILE\n";
  } else if (std::ranges::any_of(report.searches, &TuneReport::was_written)) {
    out << text("wrote {}\n", report.file.native());
  } else {
    out << text("left {} as it was\n", report.file.native());
  }
}

void print_json(const tools::TuneCommandReport& report, std::ostream& out) {
  ordered_json json;
  if (report.is_of_shapes) {
    json = {{"searches", ordered_json::array()}, {"problems", report.problems}};
    for (const TuneReport& search : report.searches) {
      json["searches"].push_back(search_to_json(search));
    }
  } else {
    json = search_to_json(report.searches.front());
  }
  json["file"] = report.file.empty() ? ordered_json() : ordered_json(report.file.native());
  json["warnings"] = report.warnings;
  write_json(json, out);
}

}  // namespace kerndock::cli
