// Buffers and their views in the C API.

#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

using namespace kerndock::c;

void* kerndock_buffer_data(const kerndock_buffer* buffer) {
  return buffer != nullptr ? buffer->value.data() : nullptr;
}

kerndock_type kerndock_buffer_type(const kerndock_buffer* buffer) {
  return buffer != nullptr ? from_type(buffer->value.type()) : 0;
}

size_t kerndock_buffer_count(const kerndock_buffer* buffer) {
  return buffer != nullptr ? buffer->value.size() : 0;
}

size_t kerndock_buffer_rank(const kerndock_buffer* buffer) {
  return buffer != nullptr ? buffer->value.shape().size() : 0;
}

const int64_t* kerndock_buffer_shape(const kerndock_buffer* buffer) {
  return buffer != nullptr ? buffer->value.shape().begin() : nullptr;
}

const int64_t* kerndock_buffer_strides(const kerndock_buffer* buffer) {
  return buffer != nullptr ? buffer->value.layout().strides().begin() : nullptr;
}

const char* kerndock_buffer_device(const kerndock_buffer* buffer) {
  return buffer != nullptr ? buffer->device.c_str() : nullptr;
}

kerndock_status kerndock_buffer_reshape(const kerndock_buffer* buffer, size_t rank,
                                        const int64_t* shape, const int64_t* strides,
                                        kerndock_buffer** view) {
  return create(view, [&] {
    const kerndock::AnyBuffer& whole = KERNDOCK_NEED(buffer)->value;
    return strides == nullptr ? whole.reshape(to_shape(rank, shape))
                              : whole.strided(to_shape(rank, shape), to_shape(rank, strides));
  });
}

kerndock_status kerndock_buffer_slice(const kerndock_buffer* buffer, size_t offset, size_t count,
                                      kerndock_buffer** view) {
  return create(view, [&] { return KERNDOCK_NEED(buffer)->value.slice(offset, count); });
}

kerndock_status kerndock_buffer_as(const kerndock_buffer* buffer, kerndock_type type,
                                   kerndock_buffer** view) {
  return create(view, [&] { return KERNDOCK_NEED(buffer)->value.as(to_type(type)); });
}

kerndock_status kerndock_buffer_read_only(const kerndock_buffer* buffer, kerndock_buffer** view) {
  return create(view, [&] { return KERNDOCK_NEED(buffer)->value.read_only(); });
}

void kerndock_buffer_destroy(kerndock_buffer* buffer) { destroy(buffer); }
