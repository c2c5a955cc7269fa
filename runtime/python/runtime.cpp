// Python's Runtime.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "config.hpp"
#include "convert.hpp"
#include "describe.hpp"
#include "dispatch.hpp"
#include "kernel_type.hpp"
#include "objects.hpp"
#include "plugin_lists.hpp"

namespace kerndock::python {
namespace {

using namespace nb::literals;
using Texts = std::map<std::string, std::string>;

/// Empty for the runtime's own.
std::string device_named(nb::handle device) {
  return device.is_none() ? ""
                          : as<std::string>(device, "device", "a str such as 'cuda:0', or None");
}

void start(RuntimeObject* self, nb::handle config, const nb::kwargs& settings) {
  std::construct_at(self,
                    RuntimeObject{SharedRuntime(helper("_origin", "Origin")(config, settings))});
}

/// The same runtime, as an object of a subclass whose `__init__` is not to run.
nb::object as_subclass(const RuntimeObject& self, const nb::type_object& type) {
  if (PyObject_IsSubclass(type.ptr(), nb::type<RuntimeObject>().ptr()) != 1) {
    refuse_type("kind", type, "a subclass of Runtime");
  }
  nb::object made = nb::inst_alloc(type);
  std::construct_at(nb::inst_ptr<RuntimeObject>(made), self);
  nb::inst_mark_ready(made);
  return made;
}

nb::list objects_for(const RuntimeObject& self, const std::vector<Kernel>& kernels) {
  nb::list objects;
  for (const Kernel& kernel : kernels) {
    objects.append(to_python({self.shared, self.shared.callee_for(kernel)}));
  }
  return objects;
}

/// Takes note that `method` has added `kernels`, when it was given `arguments`.
template <class... Arguments>
nb::list added(const RuntimeObject& self, const std::vector<Kernel>& kernels, const char* method,
               const Arguments&... arguments) {
  if (!kernels.empty()) {
    const std::string name = without_gil([&] { return kernels.front().name(); });
    self.shared.origin().attr("note_source")(name, method, arguments...);
  }
  self.shared.forget_names();
  return objects_for(self, kernels);
}

/// A file's content, from a `str` or from anything that has bytes.
nb::bytes content_of(const std::string& name, nb::handle given) {
  if (PyObject_CheckBuffer(given.ptr()) == 0) {
    const auto text =
        as<std::string>(given, ("add_source: the file " + name).c_str(), "a str or bytes");
    return nb::bytes(text.data(), text.size());
  }
  return nb::bytes(given);
}

nb::list add_source(const RuntimeObject& self, nb::handle given_manifest, nb::handle given_files,
                    nb::handle defines) {
  const auto manifest = as<std::string>(given_manifest, "add_source: manifest", "a str");
  Texts files;
  nb::dict contents;
  for (const auto& [name, given] : as<std::map<std::string, nb::object>>(
           given_files, "add_source: files", "a dict of str or bytes")) {
    const nb::bytes content = content_of(name, given);
    files[name].assign(content.c_str(), content.size());
    contents[to_str(name)] = content;
  }
  Texts spelled;
  if (!defines.is_none()) {
    for (const auto [name, value] :
         as<nb::dict>(defines, "add_source: defines", "a dict or None")) {
      const nb::str text(PyBool_Check(value.ptr()) ? nb::int_(value) : value);
      spelled[as<std::string>(name, "add_source: a define's name", "a str")] = text_of(text);
    }
  }
  const std::vector<Kernel> kernels =
      without_gil([&] { return self.shared.runtime().add_source(manifest, files, spelled); });
  return added(self, kernels, "add_source", manifest, contents, spelled);
}

nb::object add_file(const RuntimeObject& self, nb::handle given_file, nb::handle given_entry,
                    nb::handle given_flags, nb::handle given_folder) {
  const auto file = as<std::filesystem::path>(given_file, "add_file: file", "a path");
  const auto entry = as<std::string>(given_entry, "add_file: entry", "a str");
  const auto flags = as<std::vector<std::string>>(given_flags, "add_file: flags", "a list of str");
  // A pickle may be loaded in another folder.
  std::filesystem::path folder = ".";
  if (!given_folder.is_none()) {
    folder /= as<std::filesystem::path>(given_folder, "add_file: folder", "a path");
  }
  if (!flags.empty()) folder = std::filesystem::absolute(folder);
  const Kernel kernel =
      without_gil([&] { return self.shared.runtime().add_file(file, entry, flags, folder); });
  return added(self, {kernel}, "add_file", std::filesystem::absolute(file), entry, flags,
               folder)[0];
}

StreamObject new_stream(const RuntimeObject& self, nb::handle device, nb::handle priority) {
  const StreamOptions options{device_named(device),
                              as<int>(priority, "priority", "a small integer")};
  StreamObject made(self.shared,
                    without_gil([&] { return self.shared.runtime().stream(options); }));
  made.priority = options.priority;
  return made;
}

StreamObject adopt_stream(const RuntimeObject& self, nb::handle stream, nb::handle device) {
  void* native = to_pointer(helper("_arrays", "handle_of")(stream));
  const std::string name = device_named(device);
  return {self.shared,
          without_gil([&] { return self.shared.runtime().adopt_stream(native, name); }),
          nb::borrow(stream)};
}

nb::list implementing(const RuntimeObject& self, nb::handle interface, nb::handle parameters) {
  const Runtime& runtime = self.shared.runtime();
  const auto name = as<std::string>(interface, "implementing: interface", "a str");
  if (parameters.is_none()) {
    return objects_for(self, without_gil([&] { return runtime.implementing(name); }));
  }
  const auto wanted =
      as<std::vector<std::string>>(parameters, "implementing: parameters", "a list of str or None");
  return objects_for(self, without_gil([&] { return runtime.implementing(name, wanted); }));
}

nb::object report_changes(const RuntimeObject& self, const ReloadReport& report) {
  if (!report.added.empty() || !report.replaced.empty()) self.shared.forget_names();
  return helper("_reports", "ReloadReport")(to_strs(report.added), to_strs(report.replaced),
                                            to_strs(report.problems));
}

nb::object add_path(const RuntimeObject& self, nb::handle given) {
  auto path = as<std::filesystem::path>(given, "add_path: path", "a path");
  // A pickle may be loaded in another folder.
  if (!path.empty()) path = std::filesystem::absolute(path);
  nb::object report =
      report_changes(self, without_gil([&] { return self.shared.runtime().add_path(path); }));
  self.shared.origin().attr("note_path")(path);
  return report;
}

nb::object reload(const RuntimeObject& self) {
  const Runtime& runtime = self.shared.runtime();
  const std::vector<std::filesystem::path> folders = installed_folders(self.shared.origin(), true);
  const ReloadReport report = without_gil([&] {
    for (const std::filesystem::path& folder : folders) runtime.note_installed(folder);
    return runtime.reload();
  });
  return report_changes(self, report);
}

nb::object memory(const RuntimeObject& self, nb::handle device) {
  const std::string name = device_named(device);
  const MemoryStats pool = without_gil([&] { return self.shared.runtime().memory(name); });
  return helper("_reports", "MemoryStats")(pool.used, pool.peak, pool.reserved, pool.limit,
                                           pool.allocations, pool.device_free, pool.device_total);
}

nb::object health(const RuntimeObject& self) {
  const Health found = without_gil([&] { return self.shared.runtime().health(); });
  nb::list workers;
  for (const WorkerReport& worker : found.workers) {
    workers.append(helper("_reports", "WorkerReport")(
        worker.plugin, worker.device, worker.process_id, worker.restarts,
        to_str(worker.last_failure), worker.is_set_aside));
  }
  return helper("_reports", "Health")(to_str(found.problem), nb::tuple(workers), found.restarts);
}

nb::list stats(const RuntimeObject& self) {
  nb::list all;
  for (const KernelStats& kernel : without_gil([&] { return self.shared.runtime().stats(); })) {
    all.append(helper("_reports", "KernelStats")(
        kernel.name, kernel.calls, kernel.host_time.count(), kernel.device_time.count()));
  }
  return all;
}

}  // namespace

void bind_runtime(nb::module_& module) {
  using Self = const RuntimeObject&;
  const nb::call_guard<WithoutGil> unlocked;
  static std::array<PyType_Slot, 3> slots{
      {{Py_tp_methods, runtime_methods()}, traverse_slot<RuntimeObject>(), {}}};
  nb::class_<RuntimeObject>(module, "Runtime", nb::type_slots(slots.data()),
                            nb::is_weak_referenceable(),
                            "Finds plugins, and runs their kernels. Threads may share it.")
      .def("__init__", start, "config"_a = nb::none(), "settings"_a,
           "Uses `config`, or else the environment's, with any of its fields replaced by keyword.")
      .def("__repr__",
           [](Self self) { return "<kerndock.Runtime on " + self.shared.runtime().device() + ">"; })
      .def_prop_ro(
          "device", [](Self self) { return self.shared.runtime().device(); }, "cpu or cuda:N.")
      .def_static("devices", Runtime::devices, unlocked, "The GPUs, then the CPU.")
      .def_prop_ro("_origin", [](Self self) { return nb::borrow(self.shared.origin()); })
      .def("_as", as_subclass)
      .def(
          "kernel",
          [](Self self, nb::handle name) {
            return to_python(
                {self.shared, self.shared.find(as<std::string>(name, "kernel: name", "a str"))});
          },
          any("name"), "Looks up plugin.kernel, or a bare name that only one plugin has.")
      .def(
          "kernels",
          [](Self self) {
            return objects_for(self, without_gil([&] { return self.shared.runtime().kernels(); }));
          },
          "Every kernel on offer.")
      .def("plugins", plugins_of, "Every plugin on offer, in order of precedence.")
      .def_static("list_plugins", list_plugins, "config"_a = nb::none(), "settings"_a,
                  "The plugins that a Runtime with these arguments would offer. It opens no "
                  "device, so their kernels are only described.")
      .def("implementing", implementing, any("interface"), "parameters"_a = nb::none(),
           "The kernels that claim an interface; or with `parameters`, spelled as in a manifest, "
           "those of them that can be called with just such arguments.")
      .def("add_source", add_source, any("manifest"), any("files"), "defines"_a = nb::none(),
           "Offers a plugin from the text of its manifest and its files, and returns its kernels.")
      .def("add_file", add_file, any("file"), any("entry"), any("flags") = nb::tuple(),
           "folder"_a = nb::none(),
           "Offers one kernel of a file that has no manifest, with a schema drafted from its "
           "signature. `flags` are nvcc's, and paths in them start from `folder`.")
      .def("add_path", add_path, any("path"),
           "Offers a plugin, or a folder of them, as if it were last in `plugin_paths`.")
      .def("reload", reload, "Picks up new and changed plugins, and newly installed packages.")
      .def("stream", new_stream, "device"_a = nb::none(), any("priority") = 0, "A new stream.")
      .def("adopt_stream", adopt_stream, any("stream"), "device"_a = nb::none(),
           "A Stream on another library's, which is an object or a cudaStream_t as an integer.")
      .def(
          "synchronize", [](Self self) { self.shared.runtime().synchronize(); }, unlocked,
          "Waits for the calling thread's own stream.")
      .def("memory", memory, "device"_a = nb::none(), "What the pool holds on a device.")
      .def(
          "trim_memory",
          [](Self self, nb::handle device) {
            const std::string name = device_named(device);
            without_gil([&] { self.shared.runtime().trim_memory(name); });
          },
          "device"_a = nb::none(), "Gives back what the pool keeps for reuse.")
      .def("health", health, "Whether a kernel has crashed. It waits for no work.")
      .def("stats", stats, "Totals by kernel, with `stats` or a trace in the config.");
}

}  // namespace kerndock::python
