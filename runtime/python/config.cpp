#include "config.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "convert.hpp"

namespace kerndock::python {
namespace {

namespace fs = std::filesystem;

/// Calls `visit` with each plain field's name, the field, and what it must be.
template <class SomeConfig, class Visit>
void for_each_field(SomeConfig& config, const Visit& visit) {
  visit("device", config.device, "a str");
  visit("plugin_paths", config.plugin_paths, "a list of paths");
  visit("bundled_plugins", config.bundled_plugins, "a bool");
  visit("installed_plugins", config.installed_plugins, "a bool");
  visit("installed_paths", config.installed_paths, "a list of paths");
  visit("preload", config.preload, "a list of str");
  visit("allow", config.allow, "a list of str");
  visit("deny", config.deny, "a list of str");
  visit("lock_file", config.lock_file, "a path or None");
  visit("trust", config.trust, "a list of paths");
  visit("versions", config.versions, "a dict of str");
  visit("allow_world_writable", config.allow_world_writable, "a bool");
  visit("isolate", config.isolate, "a list of str");
  visit("spare_workers", config.spare_workers, "an int");
  visit("exact_blame", config.exact_blame, "a bool");
  visit("optimize_graphs", config.optimize_graphs, "a bool");
  visit("aliases", config.aliases, "a dict of str");
  visit("pipelines", config.pipelines, "a str of TOML");
  visit("memory_limit", config.memory_limit, "a number of bytes");
  visit("jit", config.jit, "a bool");
  visit("cache_folder", config.cache_folder, "a path or None");
  visit("cache_limit", config.cache_limit, "a number of bytes");
  visit("log_level", config.log_level, "a str");
  visit("log_file", config.log_file, "a path or None");
  visit("trace_file", config.trace_file, "a path or None");
  visit("tuning_file", config.tuning_file, "a path or None");
  visit("shapes_file", config.shapes_file, "a path or None");
  visit("stats", config.stats, "a bool");
  visit("synchronous", config.synchronous, "a bool");
  visit("origins", config.origins, "a dict of str");
}

[[noreturn]] void refuse_field(const std::string& name, nb::handle value, const char* wanted) {
  refuse(name + " is " + std::string(text_of(nb::repr(value))) + ", but must be " + wanted,
         Code::bad_config);
}

void write_log(nb::handle weak_origin, std::string_view level, std::string_view message) {
  if (Py_IsInitialized() == 0) return;
  const nb::gil_scoped_acquire acquired;
  const nb::error_scope pending;
  try {
    const nb::object origin = weak_origin();
    if (!origin.is_none()) origin.attr("config").attr("log_sink")(to_str(level), to_str(message));
  } catch (nb::python_error& error) {
    if (!defer_exit(error)) error.discard_as_unraisable("Kerndock's log_sink");
  }
}

}  // namespace

Config to_config(nb::handle origin) {
  const nb::object config = origin.attr("config");
  Config converted;
  for_each_field(converted, [&]<class Field>(const char* name, Field& field, const char* wanted) {
    const nb::object value = config.attr(name);
    if (std::same_as<Field, fs::path> && value.is_none()) return;
    if (!try_convert(value, field)) refuse_field(name, value, wanted);
  });
  if (const nb::object timeout = config.attr("timeout"); !timeout.is_none()) {
    double seconds = 0;
    if (nb::isinstance<nb::bool_>(timeout) || !nb::try_cast(timeout, seconds)) {
      refuse_field("timeout", timeout, "a number of seconds, or None");
    }
    converted.timeout = std::chrono::duration<double>(seconds);
  }
  const nb::object overrides = config.attr("overrides");
  if (!nb::isinstance<nb::iterable>(overrides)) {
    throw WrongType("overrides must be a list of KernelOverride", Code::bad_config);
  }
  for (const nb::handle item : overrides) {
    KernelOverride& tuning = converted.overrides.emplace_back();
    if (!nb::try_cast(nb::getattr(item, "kernel", nb::none()), tuning.kernel) ||
        !nb::try_cast(nb::getattr(item, "arch", nb::none()), tuning.arch)) {
      refuse_field("overrides", overrides, "a list of KernelOverride");
    }
    tuning.block = to_axes(item.attr("block"));
  }
  if (const nb::object sink = config.attr("log_sink"); !sink.is_none()) {
    if (PyCallable_Check(sink.ptr()) == 0) refuse_field("log_sink", sink, "a function or None");
    converted.log_sink = [kept = share(nb::weakref(origin))](std::string_view level,
                                                             std::string_view message) {
      write_log(kept.get(), level, message);
    };
  }
  for (fs::path& folder : installed_folders(origin, false)) {
    converted.installed_paths.push_back(std::move(folder));
  }
  return converted;
}

std::vector<fs::path> installed_folders(nb::handle origin, bool afresh) {
  return nb::cast<std::vector<fs::path>>(origin.attr("installed_folders")(afresh));
}

nb::dict fields_of(const Config& config) {
  nb::dict fields;
  for_each_field(config,
                 [&]<class Field>(const char* name, const Field& field, const char* /*wanted*/) {
                   fields[name] = nb::cast(field);
                   if constexpr (std::same_as<Field, fs::path>) {
                     if (field.empty()) fields[name] = nb::none();
                   }
                 });
  fields["timeout"] = config.timeout.count() != 0 ? nb::cast(config.timeout.count()) : nb::none();
  nb::list overrides;
  for (const auto& [kernel, arch, block] : config.overrides) {
    overrides.append(helper("_config", "KernelOverride")(
        kernel, nb::make_tuple(block.x, block.y, block.z), arch));
  }
  fields["overrides"] = overrides;
  return fields;
}

}  // namespace kerndock::python
