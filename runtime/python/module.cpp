// The extension module, which gathers the classes.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>

#include <cmath>

#include "config.hpp"
#include "convert.hpp"
#include "kerndock/c/status.h"
#include "objects.hpp"
#include "ops.hpp"
#include "process.hpp"
#include "xla.hpp"

namespace {

/// Of the nearest 8-bit float. There is none for what overflows.
template <class Float8>
std::optional<int> fp8_code(double value) {
  const Float8 rounded(value);
  const auto kept = static_cast<double>(rounded);
  if (!std::isfinite(kept) && kept != value && !std::isnan(value)) return std::nullopt;
  return rounded.bits;
}

}  // namespace

NB_MODULE(_native, module) {
  using namespace kerndock;
  using namespace kerndock::python;

  // A daemon thread, or another library's array, may rightly hold an object to the end.
  nb::set_leak_warnings(false);
  keep_error_classes();
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise_error(error);
    }
  });

  module.attr("version") = kerndock_version();
  module.def(
      "load_config",
      [](nb::handle given) {
        const auto path =
            as<std::optional<std::filesystem::path>>(given, "from_file: path", "a path");
        return fields_of(without_gil(
            [&] { return path ? Config::from_file(*path) : Config::from_environment(); }));
      },
      any("path"));
  module.def("_fp8_code", [](double value, bool is_e4m3) {
    return is_e4m3 ? fp8_code<Float8E4M3>(value) : fp8_code<Float8E5M2>(value);
  });
  watch_process();
  bind_buffer(module);
  bind_kernel(module);
  bind_stream(module);
  bind_graph(module);
  bind_runtime(module);
  bind_ops(module);
  bind_xla(module);
}
