// The shapes of a call's outputs in the C API.

#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

using namespace kerndock::c;

struct kerndock_outputs : Handle<std::vector<kerndock::OutputInfo>> {
  explicit kerndock_outputs(std::vector<kerndock::OutputInfo> outputs)
      : Handle(std::move(outputs)) {
    for (const kerndock::OutputInfo& output : value) {
      const kerndock::Role role = output.is_inout ? kerndock::Role::inout : kerndock::Role::out;
      lent.push_back({.name = output.name.c_str(),
                      .type = from_type(output.type),
                      .role = static_cast<std::uint32_t>(role),
                      .rank = static_cast<std::uint32_t>(output.shape.size()),
                      .shape = output.shape.begin(),
                      .strides = output.strides.begin()});
    }
  }

  std::vector<kerndock_output> lent;
};

kerndock_status kerndock_stream_outputs(kerndock_stream* stream, const kerndock_kernel* kernel,
                                        const kerndock_launch* launch,
                                        const kerndock_argument* arguments, size_t count,
                                        kerndock_outputs** outputs) {
  return create(outputs, [&] {
    return KERNDOCK_NEED(stream)->value.outputs_list(
        KERNDOCK_NEED(kernel)->value, to_launch(launch), to_arguments(arguments, count).list());
  });
}

size_t kerndock_outputs_count(const kerndock_outputs* outputs) {
  return outputs != nullptr ? outputs->lent.size() : 0;
}

const kerndock_output* kerndock_outputs_at(const kerndock_outputs* outputs, size_t index) {
  return index < kerndock_outputs_count(outputs) ? &outputs->lent[index] : nullptr;
}

void kerndock_outputs_destroy(kerndock_outputs* outputs) { destroy(outputs); }
