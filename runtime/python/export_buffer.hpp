#pragma once

// Lending a buffer to another library, by DLPack.

#include "objects.hpp"

namespace kerndock::python {

DLDevice device_of(const BufferObject& buffer);

/// The DLPack capsule that `__dlpack__` returns. `stream` is the consumer's, as that has it.
nb::object export_buffer(const BufferObject& buffer, nb::handle stream, bool versioned);

}  // namespace kerndock::python
