#include <kerndock/host.hpp>

void four_times(kerndock::HostCall& call, const float* x, float* between, float* out,
                std::size_t n) {
  call.dispatch("twice", std::span(x, n), std::span(between, n));
  call.dispatch("twice", std::span(between, n), std::span(out, n));
}
