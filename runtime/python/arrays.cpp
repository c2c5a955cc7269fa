#include "arrays.hpp"

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "convert.hpp"
#include "kerndock/dlpack.hpp"

namespace kerndock::python {
namespace {

const ExchangeApi* find_exchange_api(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), ExchangeApi::capsule) == 0) return nullptr;
  const auto* api =
      static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), ExchangeApi::capsule));
  return api->major == 1 && api->describe != nullptr ? api : nullptr;
}

const ArrayKind& find_kind(nb::handle type) {
  static auto& kinds = *std::make_unique<std::deque<ArrayKind>>().release();
  nb::object library = helper("_arrays", "library_of")(type);
  const auto flag = [&](const char* name) { return nb::cast<bool>(library.attr(name)); };
  ArrayKind kind{.by_dlpack = flag("by_dlpack") && nb::hasattr(type, "__dlpack__"),
                 .is_immutable = flag("is_immutable"),
                 .always_checks = flag("always_checks"),
                 .makes_arrays = flag("makes_arrays"),
                 .has_streams = flag("has_streams")};
  if (kind.has_streams) kind.exchange = find_exchange_api(type);
  for (const ArrayKind& known : kinds) {
    if (known.library.is(library) && known.by_dlpack == kind.by_dlpack &&
        known.exchange == kind.exchange) {
      return known;
    }
  }
  const auto keep = [](nb::object some) { return some.is_none() ? nb::handle() : some.release(); };
  if (kind.by_dlpack) {
    kind.quick_check = keep(library.attr("quick_check")());
    kind.write_noter = keep(library.attr("write_noter")(kind.exchange != nullptr));
    for (const nb::handle watcher : library.attr("watchers")()) {
      kind.watchers.push_back(watcher.inc_ref());
    }
  }
  kind.library = library.release();
  return kinds.emplace_back(kind);
}

/// It keeps the types that it knows alive, and ctypes makes one for every length of array.
const ArrayKind& look_up_kind(nb::handle type) {
  constexpr std::size_t most_types = 256;
  using Types = std::unordered_map<PyObject*, std::pair<const ArrayKind*, nb::object>>;
  static auto& types = *std::make_unique<Types>().release();
  if (const auto known = types.find(type.ptr()); known != types.end()) return *known->second.first;

  const ArrayKind& kind = find_kind(type);
  const Types forgotten = types.size() < most_types ? Types() : std::exchange(types, {});
  types.try_emplace(type.ptr(), &kind, nb::borrow(type));
  return kind;
}

/// A call's arrays are mostly of one type.
const ArrayKind& kind_of(nb::handle type) {
  static nb::handle last_type;
  static const ArrayKind* last_kind = nullptr;
  if (type.is(last_type)) return *last_kind;
  const ArrayKind& kind = look_up_kind(type);
  last_kind = &kind;
  const nb::object dropped = nb::steal(std::exchange(last_type, type.inc_ref()));
  return kind;
}

/// A record's format has each field's name between colons.
void check_fields(std::string_view format) {
  bool is_name = false;
  for (const char letter : format) {
    is_name = is_name != (letter == ':');
    if (is_name || (letter != 'O' && letter != '>' && letter != '!')) continue;
    refuse("wrong dtype: no kernel takes '" + std::string(format) + "', which " +
           (letter == 'O' ? "holds Python's objects" : "is big-endian"));
  }
}

/// The type that the buffer protocol spells as `format`.
Type type_of_format(std::string_view format, std::size_t size) {
  check_fields(format);
  const std::string_view code =
      format.substr(std::min(format.find_first_not_of("@=<"), format.size()));
  // ctypes calls a union, or a packed struct, one byte of any size.
  if (code.starts_with("T{") || code.ends_with('x') || (code == "B" && size != 1)) {
    return {Element::bytes, 1, static_cast<std::uint32_t>(size)};
  }
  const auto is_among = [&](std::string_view letters) {
    return code.size() == 1 && letters.find(code[0]) != std::string_view::npos;
  };
  const auto sized = [&](std::uint8_t kind) {
    return detail::type_of_dlpack({kind, static_cast<std::uint8_t>(8 * size), 1});
  };
  if (is_among("efd")) return sized(kDLFloat);
  if (is_among("bhilqn")) return sized(kDLInt);
  if (is_among("BHILQN")) return sized(kDLUInt);
  if (code == "Zf" || code == "Zd") return sized(kDLComplex);
  if (code == "?") return type_of<bool>;
  if (code == "c") return type_of<char>;
  refuse("wrong dtype: no kernel takes '" + std::string(format) + "'");
}

Layout layout_of(const Shape& shape, Shape strides_in_bytes, Type type) {
  if (strides_in_bytes.size() != shape.size()) refuse("it has not one stride for each dimension");
  const std::int64_t size = type.size;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides_in_bytes[axis] % size != 0 && shape[axis] > 1) {
      refuse("it is not contiguous, and its strides are not whole elements");
    }
    strides_in_bytes[axis] /= size;
  }
  return {shape, strides_in_bytes};
}

/// The buffer protocol can't spell the narrow floats of ml_dtypes, so they are read as integers.
/// Returns their true type, or refuses the array for the error that is set.
Type export_as_integers(Array& array) {
  const nb::python_error error;
  const nb::object found = helper("_arrays", "as_integers")(array.source);
  if (found.is_none()) refuse("wrong dtype: " + std::string(text_of(nb::str(error.value()))));
  array.exported = found[0];
  return type_named(text_of(found[1]));
}

void read_by_buffer_protocol(Array& array) {
  if (array.kind->always_checks) array.kind->library.attr("check")(array.source);
  array.exported = nb::steal(PyMemoryView_FromObject(array.source.ptr()));
  std::optional<Type> narrow;
  if (!array.exported.is_valid()) narrow = export_as_integers(array);
  Py_buffer buffer{};
  if (PyObject_GetBuffer(array.exported.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) {
    refuse("wrong dtype: " + std::string(text_of(nb::str(nb::python_error().value()))));
  }
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> held(&buffer, PyBuffer_Release);
  const Type type = narrow ? *narrow : type_of_format(buffer.format, buffer.itemsize);
  if (type.size == 0) refuse("wrong dtype: its elements have no size");
  const auto rank = static_cast<std::size_t>(buffer.ndim);
  const Shape shape(std::span<const std::int64_t>(buffer.shape, rank));
  const Shape strides(std::span<const std::int64_t>(buffer.strides, rank));
  array.view = {type, buffer.buf, layout_of(shape, strides, type), ArrayView::on_host,
                buffer.readonly == 0};
}

/// The capsule is left unused, so its own destructor lets go of the tensor.
void read_by_capsule(Array& array) {
  array.exported = array.kind->library.attr("export")(array.source);
  PyObject* capsule = array.exported.ptr();
  if (PyCapsule_IsValid(capsule, unversioned_capsule) != 0) {
    array.view =
        view(*static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, unversioned_capsule)));
    return;
  }
  const auto* tensor =
      static_cast<const VersionedTensor*>(PyCapsule_GetPointer(capsule, VersionedTensor::capsule));
  if (tensor == nullptr) throw nb::python_error();
  if (tensor->major != 1) refuse("it is of DLPack " + std::to_string(tensor->major) + ", not 1");
  array.view = view(tensor->dl_tensor);
  array.view.writable =
      (tensor->flags & (VersionedTensor::read_only | VersionedTensor::is_a_copy)) == 0;
}

DLTensor tensor_of(const ArrayKind& kind, nb::handle array) {
  DLTensor tensor{};
  if (kind.exchange->describe(array.ptr(), &tensor) != 0) throw nb::python_error();
  return tensor;
}

/// The library's whole check is Python, so only a tensor that may fail it is given to that.
void check_tensor(const Array& array) {
  // A view with no memory has its offset for an address.
  constexpr std::uintptr_t beyond_any_offset = std::uintptr_t{1} << 40U;
  const Element element = array.view.type.element;
  const nb::handle is_negated = array.kind->quick_check;
  if (reinterpret_cast<std::uintptr_t>(array.view.data) < beyond_any_offset ||
      element == Element::c64 || element == Element::c128 ||
      (is_negated.is_valid() && is_negated(array.source).is(Py_True))) {
    array.kind->library.attr("check")(array.source);
  }
}

void check_has_memory(const ArrayView& view) {
  if (view.data == nullptr && view.layout.count() != 0) refuse("it has a shape but no memory");
}

/// An array that has just been made needs no check.
std::optional<Array> read_unchecked(nb::handle value) {
  const ArrayKind& kind = kind_of(value.type());
  if (kind.exchange != nullptr) {
    return Array{view(tensor_of(kind, value)), &kind, nb::borrow(value), {}};
  }
  if (!kind.by_dlpack && PyObject_CheckBuffer(value.ptr()) == 0) return std::nullopt;
  Array array{{}, &kind, nb::borrow(value), {}};
  kind.by_dlpack ? read_by_capsule(array) : read_by_buffer_protocol(array);
  return array;
}

nb::handle quick_maker(const ArrayKind& kind, Type type) {
  for (const auto& [known, maker] : kind.quick_makers) {
    if (known == type) return maker;
  }
  if (type.element == Element::bytes) return Py_None;
  nb::object maker = kind.library.attr("quick_maker")(to_str(to_string(type)));
  return kind.quick_makers.emplace_back(type, maker.release()).second;
}

/// Empty if its library has no quick way, or its current GPU is not that of `like`.
std::optional<Array> make_quickly(const Array& like, Type type, const Layout& layout) {
  const nb::handle maker = like.is_on_gpu() ? quick_maker(*like.kind, type) : nb::none();
  if (maker.is_none()) return std::nullopt;
  const nb::handle function = PyTuple_GetItem(maker.ptr(), 0);
  const nb::handle dtype = PyTuple_GetItem(maker.ptr(), 1);
  std::optional<Array> made =
      read_unchecked(function(to_tuple(layout.shape()), to_tuple(layout.strides()), dtype));
  if (made && made->view.gpu != like.view.gpu) made.reset();
  return made;
}

}  // namespace

void* ArrayKind::current_stream(std::int32_t gpu) const {
  void* stream = nullptr;
  if (exchange == nullptr) {
    stream = to_pointer(library.attr("current_stream")(gpu));
  } else {
    exchange->current_stream(kDLCUDA, gpu, &stream);
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return stream;
}

bool Array::has_moved() const {
  if (kind->exchange == nullptr) return false;
  const DLTensor tensor = tensor_of(*kind, source);
  return reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset !=
         reinterpret_cast<std::uintptr_t>(view.data);
}

void Array::note_write() const {
  if (kind->write_noter.is_valid()) kind->write_noter(nb::make_tuple(source));
}

std::optional<Array> read_array(nb::handle value) {
  std::optional<Array> array = read_unchecked(value);
  if (!array) return array;
  if (array->kind->exchange != nullptr) check_tensor(*array);
  check_has_memory(array->view);
  if (array->kind->is_immutable) array->view.writable = false;
  return array;
}

std::optional<Array> read_cuda_interface(nb::handle value, const Runtime& runtime) {
  const nb::object fields = helper("_arrays", "read_cuda_interface")(value);
  if (fields.is_none()) return std::nullopt;
  const Type type = type_named(text_of(fields[2]));
  const Shape shape = to_shape(fields[3]);
  ArrayView view{type, to_pointer(fields[0]),
                 fields[4].is_none() ? Layout(shape) : layout_of(shape, to_shape(fields[4]), type),
                 ArrayView::gpu_of(runtime.device()), !nb::cast<bool>(fields[1])};
  if (view.gpu == ArrayView::on_host) {
    refuse("wrong device: it is on a GPU, but the runtime is on cpu");
  }
  check_has_memory(view);
  if (view.layout.count() != 0) {
    view.gpu = ArrayView::gpu_of(
        without_gil([&] { return runtime.wrap(type, view.data, view.layout).device(); }));
  }
  return Array{view, &kind_of(value.type()), nb::borrow(value), {}, to_pointer(fields[5])};
}

Array make_array(const Array* like, Type type, const Shape& shape) {
  const Layout layout(shape);
  std::optional<Array> array = like != nullptr ? make_quickly(*like, type, layout) : std::nullopt;
  if (!array) {
    const nb::object library =
        like != nullptr ? nb::borrow(like->kind->library) : helper("_arrays", "NUMPY");
    array = read_array(library.attr("make")(like != nullptr ? like->source : nb::none(),
                                            to_str(to_string(type)), to_tuple(shape)));
  }
  Array& made = array.value();
  made.view = {type, made.view.data, layout, made.view.gpu, true};
  return std::move(made);
}

}  // namespace kerndock::python
