// Python's Buffer.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <array>

#include "convert.hpp"
#include "export_buffer.hpp"
#include "objects.hpp"

namespace kerndock::python {
namespace {

using namespace nb::literals;
using Pair = std::pair<int, int>;

BufferObject with_view(const BufferObject& whole, AnyBuffer view) {
  BufferObject made{whole.shared, std::move(view), whole.device};
  made.pinned = whole.pinned;
  if (!made.buffer.layout().contiguous()) {
    made.whole = whole.whole ? whole.whole : std::make_shared<const AnyBuffer>(whole.buffer);
  }
  return made;
}

/// From its first element to its last, gaps included.
BufferObject flat(const BufferObject& self) {
  const AnyBuffer whole = self.whole ? self.whole->as(self.buffer.type()) : self.buffer;
  return with_view(self, whole.slice(0, self.buffer.layout().reach()));
}

Pair dlpack_device(const BufferObject& self) {
  return {device_of(self).device_type, device_of(self).device_id};
}

nb::object dlpack(const BufferObject& self, nb::handle stream, nb::handle given_version,
                  nb::handle given_device, nb::handle given_copy) {
  const auto max_version = as<std::optional<Pair>>(given_version, "max_version", "a pair or None");
  const auto device = as<std::optional<Pair>>(given_device, "dl_device", "a pair or None");
  const auto copy = as<std::optional<bool>>(given_copy, "copy", "a bool or None");
  if (copy.value_or(false) || (device && *device != dlpack_device(self))) {
    throw nb::buffer_error(
        "a Buffer is lent only as it is; Stream.copy and Stream.download copy it");
  }
  return export_buffer(self, stream, max_version && max_version->first >= 1);
}

}  // namespace

void bind_buffer(nb::module_& module) {
  using Self = const BufferObject&;
  static std::array<PyType_Slot, 2> slots{{traverse_slot<BufferObject>(), {}}};
  nb::class_<BufferObject>(
      module, "Buffer", nb::type_slots(slots.data()), nb::is_final(), nb::is_weak_referenceable(),
      "Device memory from a runtime's pool. Other libraries take it by DLPack.")
      .def("__repr__",
           [](Self self) {
             return nb::str("<kerndock.Buffer of {} {} on {}>")
                 .format(to_string(self.buffer.type()), to_tuple(self.buffer.shape()), self.device);
           })
      .def_prop_ro(
          "dtype", [](Self self) { return to_string(self.buffer.type()); },
          "As a manifest spells it: f32.")
      .def_prop_ro("shape", [](Self self) { return to_tuple(self.buffer.shape()); })
      .def_prop_ro(
          "strides", [](Self self) { return to_tuple(self.buffer.layout().strides()); },
          "In elements.")
      .def_prop_ro(
          "size", [](Self self) { return self.buffer.size(); }, "How many elements there are.")
      .def_prop_ro("writable", [](Self self) { return self.buffer.writable(); })
      .def_prop_ro(
          "data", [](Self self) { return reinterpret_cast<std::uintptr_t>(self.buffer.data()); },
          "The address of the first element.")
      .def_ro("device", &BufferObject::device, "cpu or cuda:N.")
      .def(
          "reshape",
          [](Self self, nb::handle shape) {
            return with_view(self, self.buffer.reshape(to_shape(shape)));
          },
          any("shape"), "The same elements in another shape.")
      .def(
          "slice",
          [](Self self, nb::handle offset, nb::handle count) {
            const auto first = as<std::size_t>(offset, "slice: offset", "an integer from 0");
            return with_view(self, self.buffer.slice(first, as<std::size_t>(count, "slice: count",
                                                                            "an integer from 0")));
          },
          any("offset"), any("count"), "Some of the elements, as a flat buffer.")
      .def(
          "strided",
          [](Self self, nb::handle shape, nb::handle strides) {
            return with_view(self, self.buffer.strided(to_shape(shape), to_shape(strides)));
          },
          any("shape"), any("strides"), "A view with gaps. Strides are in elements.")
      .def(
          "view",
          [](Self self, nb::handle dtype) {
            return with_view(self, self.buffer.as(to_type(dtype)));
          },
          any("dtype"), "The same bytes as another type.")
      .def(
          "read_only", [](Self self) { return with_view(self, self.buffer.read_only()); },
          "A view that no kernel may write.")
      .def_prop_ro("_runtime", [](Self self) { return RuntimeObject{self.shared}; })
      .def_prop_ro("_flat", flat)
      .def(
          "__array__",
          [](nb::handle self, nb::handle dtype, nb::handle copy) {
            return helper("_copying", "to_numpy")(self, dtype, copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(), "Waits, and returns a copy for NumPy.")
      .def("__dlpack_device__", dlpack_device)
      .def("__dlpack__", dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none());
  BufferObject::type = nb::type<BufferObject>().ptr();
}

}  // namespace kerndock::python
