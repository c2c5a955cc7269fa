// The calls that a host function makes while its own is under way.

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

constexpr const char* description = R"(
  plugin.name = "inner"
  [kernels.add]
  source = "add.cu"
  params = ["in f32 x[n]", "in f32 y[n]", "out f32 out[n]"]
  grid = 1
  block = "n"
  [kernels.add_tens]
  source = "host.cpp"
  host = "add_tens"
  params = ["in f32 x[2]", "out f32 out[2]"])";

constexpr const char* kernel = R"(
  __global__ void add(const float* x, const float* y, float* out) {
    out[threadIdx.x] = x[threadIdx.x] + y[threadIdx.x];
  })";

// Only the C ABI can pass the host's memory, so this reaches past the C++ wrapper.
constexpr const char* host = R"(
  #include <kerndock/glue/host.hpp>
  void add_tens(kerndock::HostCall& wrapper, const float* x, float* out) {
    const auto* call = *reinterpret_cast<const kerndock_host_call* const*>(&wrapper);
    const float tens[2] = {10, 20};
    kerndock_value ours{};
    ours.size = sizeof ours, ours.type = "f32", ours.count = 2;
    kerndock_value in = ours, result = ours;
    in.kind = KERNDOCK_VALUE_CONST_BUFFER, in.data = x;
    result.kind = KERNDOCK_VALUE_BUFFER, result.data = out;
    ours.kind = KERNDOCK_VALUE_CONST_ARRAY, ours.data = tens, ours.place = KERNDOCK_ON_HOST;
    const kerndock_value* values[] = {&in, &ours, &result};
    call->dispatch(call, "add", nullptr, values, 3);
  })";

TEST_CASE_FIXTURE(OnDevice, "an inner call's host data doesn't take the place of the outer's") {
  std::ignore = runtime.add_source(description, {{"add.cu", kernel}, {"host.cpp", host}});
  for (const float first : {1.0F, 3.0F, 5.0F}) {
    Floats out(2);
    stream.dispatch("add_tens", Floats{first, 2}, out);
    CHECK(out == Floats{first + 10, 22});
  }
}

}  // namespace
}  // namespace kerndock::test
