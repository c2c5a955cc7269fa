#pragma once

// A runtime, as all the objects that come from it hold it.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "callee.hpp"
#include "gil.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::python {

/// It is used, copied and dropped with the GIL.
class SharedRuntime {
 public:
  /// Starts one from an `_origin.Origin`.
  explicit SharedRuntime(nb::object origin);

  [[nodiscard]] const Runtime& runtime() const { return state_->runtime; }
  [[nodiscard]] std::int32_t gpu() const { return state_->gpu; }
  /// Each holder has a reference of its own to this, for the collector to count. The log has only
  /// a weak one, so a sink that refers to a holder doesn't keep it alive.
  [[nodiscard]] nb::handle origin() const { return origin_; }
  [[nodiscard]] bool is(const SharedRuntime& other) const { return state_ == other.state_; }

  [[nodiscard]] std::shared_ptr<const Callee> find(std::string_view name) const;
  /// For a kernel that a name now stands for.
  [[nodiscard]] std::shared_ptr<const Callee> callee_for(const Kernel& kernel) const;
  /// It changes whenever a kernel's schema may have.
  [[nodiscard]] std::uint64_t generation() const { return state_->generation; }
  [[nodiscard]] bool is_alias(std::string_view name) const {
    return state_->aliases.contains(name);
  }
  /// Says that names may now stand for other kernels.
  void forget_names() const { state_->forget_names(); }

 private:
  struct State {
    explicit State(const Config& config)
        : runtime(config),
          gpu(ArrayView::gpu_of(runtime.device())),
          aliases(config.aliases.begin(), config.aliases.end()) {}

    void forget_names();

    const Runtime runtime;
    const std::int32_t gpu;
    const std::map<std::string, std::string, std::less<>> aliases;
    std::map<std::string, std::shared_ptr<const Callee>, std::less<>> by_name;
    std::uint64_t generation = 0;
  };

  nb::object origin_;
  std::shared_ptr<State> state_;
};

/// `tp_traverse`, for one of nanobind's objects that has a `shared`.
template <class Object>
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<Object>(self)->shared.origin().ptr());
  return 0;
}

template <class Object>
PyType_Slot traverse_slot() {
  return {Py_tp_traverse, reinterpret_cast<void*>(traverse<Object>)};
}

}  // namespace kerndock::python
