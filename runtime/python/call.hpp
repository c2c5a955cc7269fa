#pragma once

// One call of a kernel with Python's values.

#include <memory>
#include <span>

#include "objects.hpp"

namespace kerndock::python {

/// What was written in the parentheses.
struct Given {
  std::span<PyObject* const> positional;
  PyObject* keywords;  ///< A tuple, or null. Their values follow the positional ones.

  [[nodiscard]] std::size_t count_keywords() const {
    return keywords != nullptr ? PyTuple_Size(keywords) : 0;
  }
};

/// Queues it, and returns the outputs that it left out. `stream` is null if the caller named none.
nb::object call(const SharedRuntime& shared, StreamObject* stream,
                const std::shared_ptr<const Callee>& callee, Given given);

/// Only checks it, and returns a dict with a `Placeholder` for each buffer that it would write.
nb::object outputs_of(const SharedRuntime& shared, StreamObject* stream,
                      const std::shared_ptr<const Callee>& callee, Given given);

/// Searches for its quickest configuration, and returns the report. `TuneOptions` may come first.
nb::object tune(const SharedRuntime& shared, StreamObject* stream,
                const std::shared_ptr<const Callee>& callee, Given given);

/// As `call`, with only the inputs. It returns every `out`, as `Stream::plan_op` shapes them.
nb::object call_op(const SharedRuntime& shared, const std::shared_ptr<const Callee>& callee,
                   Given given);

/// The name of the parameter, extent or type that each argument of `call_op` is for.
nb::object names_in_op(const SharedRuntime& shared, const std::shared_ptr<const Callee>& callee,
                       Given given);

}  // namespace kerndock::python
