#pragma once

// Waiting for a stream's work from Python, and callbacks that follow it.

#include <nanobind/stl/optional.h>

#include <optional>

#include "objects.hpp"

namespace kerndock::python {

EventObject event_of(StreamObject& stream);

/// `timeout` is in seconds, or `None`. Given one, they return whether the work is done.
std::optional<bool> synchronize_stream(StreamObject& stream, nb::handle timeout);
std::optional<bool> synchronize_event(const EventObject& event, nb::handle timeout);

/// `stream` is a `StreamObject`'s, which is kept until the callback has run.
void call_after(nb::handle stream, nb::handle callback, nb::handle on_error);

/// Has the interpreter wait for callbacks before it ends.
void wait_for_callbacks_at_exit();

}  // namespace kerndock::python
