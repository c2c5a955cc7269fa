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

/// What is known of one type of array. It lasts until the process ends.
struct ArrayKind {
  nb::handle library{};                   ///< An `_arrays.Library`.
  const ExchangeApi* exchange = nullptr;  ///< Null if it has none.
  /// What its library's `quick_maker` has said, for each type that it was asked about.
  mutable std::vector<std::pair<Type, nb::handle>> quick_makers{};
  bool by_dlpack = false;  ///< Or else by the buffer protocol.
  bool is_immutable = false;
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

  [[nodiscard]] bool is_on_gpu() const { return view.gpu != ArrayView::on_host; }
};

/// Empty if it is no array. Throws if it is one that no kernel can take.
std::optional<Array> read_array(nb::handle value);

/// Not initialised. It is NumPy's if `like` is null. A vector's lanes, and a struct's bytes, are
/// one more dimension.
Array make_array(const Array* like, Type type, const Shape& shape);

}  // namespace kerndock::python
