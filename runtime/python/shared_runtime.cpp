#include "shared_runtime.hpp"

#include <utility>

#include "config.hpp"
#include "convert.hpp"
#include "ending.hpp"

namespace kerndock::python {

SharedRuntime::SharedRuntime(nb::object origin) : origin_(std::move(origin)) {
  const Config config = to_config(origin_);
  state_.reset(without_gil([&] { return std::make_unique<State>(config); }).release(),
               [](State* ended) {
                 ended->forget_names();
                 end_when_safe(ended);
               });
}

std::shared_ptr<const Callee> SharedRuntime::find(std::string_view name) const {
  const auto known = state_->by_name.find(name);
  if (known != state_->by_name.end()) return known->second;
  const std::uint64_t before = state_->generation;
  auto callee = callee_for(without_gil([&] { return runtime().kernel(name); }));
  if (state_->generation == before) state_->by_name.emplace(name, callee);
  return callee;
}

std::shared_ptr<const Callee> SharedRuntime::callee_for(const Kernel& kernel) const {
  const std::shared_ptr<Callee> made = Callee::make(kernel, generation());
  made->source = origin_.attr("source_of")(to_str(made->name));
  return made;
}

void SharedRuntime::State::forget_names() {
  ++generation;
  // Other threads run as each is dropped.
  const auto forgotten = std::exchange(by_name, {});
}

}  // namespace kerndock::python
