#pragma once

// Other libraries' arrays: reading them, making them, and finding the streams that they are used
// on.

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "dlpack_abi.hpp"
#include "gil.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::python {

/// What is known of the types of array that are read alike. It lasts until the process ends.
struct ArrayKind {
  nb::handle library{};                   ///< An `_arrays.Library`.
  const ExchangeApi* exchange = nullptr;  ///< Null if it has none.
  /// Its library's `quick_check` and `write_noter`. Each may be null.
  nb::handle quick_check{};
  nb::handle write_noter{};
  std::vector<nb::handle> watchers{};  ///< From its library's `watchers`.
  /// What its library's `quick_maker` has said, for each type that it was asked about.
  mutable std::vector<std::pair<Type, nb::handle>> quick_makers{};
  bool by_dlpack = false;  ///< Or else by the buffer protocol.
  bool is_immutable = false;
  bool always_checks = false;
  bool makes_arrays = false;  ///< Of its own kind, on the device of one of them.
  /// Whether its library orders its work, and the reuse of its memory, on a current stream.
  bool has_streams = false;

  /// Without `has_streams`, the default stream, which an exported array is ready on.
  [[nodiscard]] void* current_stream(std::int32_t gpu) const;
};

struct Array {
  ArrayView view;
  const ArrayKind* kind = nullptr;
  nb::object source;
  nb::object exported;  ///< The capsule or the memoryview, if it took one.
  /// The stream that it says that it is ready on, in place of its library's current one.
  std::optional<void*> stream{};

  [[nodiscard]] bool is_on_gpu() const { return view.gpu != ArrayView::on_host; }
  /// Whether `source` has let go of the memory in `view`, as far as its library can tell quickly.
  [[nodiscard]] bool has_moved() const;
  /// Tells its library, so that PyTorch's autograd won't use the old values unawares.
  void note_write() const;
};

/// Empty if it is no array. Throws if it is one that no kernel can take.
std::optional<Array> read_array(nb::handle value);
/// The same, by `__cuda_array_interface__`, which leaves it to `runtime` to find the GPU.
std::optional<Array> read_cuda_interface(nb::handle value, const Runtime& runtime);

/// Not initialised. It is NumPy's if `like` is null. A vector's lanes, and a struct's bytes, are
/// one more dimension.
Array make_array(const Array* like, Type type, const Shape& shape);

}  // namespace kerndock::python
