#include "tuning.hpp"

#include <nanobind/stl/filesystem.h>

#include "describe.hpp"

namespace kerndock::python {
namespace {

nb::dict integers_to_dict(const NamedIntegers& values) {
  nb::dict all;
  for (const auto& [name, value] : values) all[to_str(name)] = value;
  return all;
}

nb::object block_or_none(const Dim3& block) {
  return block.axes != 0 ? nb::object(nb::make_tuple(block.x, block.y, block.z)) : nb::none();
}

}  // namespace

bool is_tune_options(nb::handle value) {
  return nb::isinstance(value, helper("_tuning", "TuneOptions"));
}

TuneOptions to_tune_options(nb::handle options) {
  using Seconds = std::chrono::duration<double>;
  TuneOptions made;
  if (const nb::object output = options.attr("output"); !output.is_none()) {
    made.output = as<std::filesystem::path>(output, "tune: output", "a path or None");
  }
  made.budget = Seconds(as<double>(options.attr("budget"), "tune: budget", "seconds"));
  if (const nb::object timeout = options.attr("timeout"); !timeout.is_none()) {
    made.timeout = Seconds(as<double>(timeout, "tune: timeout", "seconds or None"));
  }
  made.seed = as<std::uint64_t>(options.attr("seed"), "tune: seed", "an int from 0 up");
  const nb::object progress = options.attr("progress");
  if (progress.is_none()) return made;
  if (PyCallable_Check(progress.ptr()) == 0) {
    refuse_type("tune: progress", progress, "a function or None");
  }
  made.progress = [options](const TuneReport& report) {
    const nb::gil_scoped_acquire acquired;
    options.attr("progress")(to_tune_report(report));
  };
  return made;
}

nb::object to_tune_report(const TuneReport& report) {
  const nb::object trial = helper("_tuning", "Trial");
  nb::list timed;
  for (const auto& [some, time] : report.timed) {
    timed.append(trial(integers_to_dict(some.constants), block_or_none(some.block), time));
  }
  nb::list rejected;
  for (const auto& [some, reason] : report.rejected) {
    rejected.append(trial(integers_to_dict(some.constants), block_or_none(some.block), nb::none(),
                          to_str(reason)));
  }
  return helper("_tuning", "TuneReport")(
      to_str(report.kernel), to_str(report.function), to_str(report.device), to_str(report.model),
      integers_to_dict(report.sizes), integers_to_dict(report.best.constants),
      block_or_none(report.best.block), report.is_default, report.microseconds,
      report.default_microseconds, report.configurations, report.candidates, nb::tuple(timed),
      nb::tuple(rejected), report.was_written, to_strs(report.warnings));
}

}  // namespace kerndock::python
