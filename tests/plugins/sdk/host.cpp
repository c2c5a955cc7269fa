#include <kerndock/glue/host.hpp>
#include <span>
#include <stdexcept>

void add_twice(kerndock::HostCall& call, const float* x, float amount, float* between, float* out) {
  const auto n = static_cast<std::size_t>(call.extent("n"));
  call.log(KERNDOCK_LOG_INFO, "adding to " + std::to_string(call.count(0)) + " elements");
  call.dispatch("add_to", std::span(x, n), amount, std::span(between, n));
  call.dispatch("add_to", {.block = {32}}, std::span(between, n), std::span(out, n),
                call.arg("amount", amount));
}

void misbehave(kerndock::HostCall& call, int how) {
  if (how == 0) throw std::runtime_error("out of luck");
  if (how == 1) throw 1;
  if (how == 2) call.dispatch("add_to", 1.0F);
  call.dispatch("misbehave", how);
}
