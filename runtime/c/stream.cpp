// Streams, and the work that they queue, in the C API.

#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

using namespace kerndock::c;

kerndock_status kerndock_stream_create(const kerndock_runtime* runtime, const char* device,
                                       int32_t priority, kerndock_stream** stream) {
  return create(stream, [&] {
    return KERNDOCK_NEED(runtime)->value.stream({std::string(or_empty(device)), priority});
  });
}

kerndock_status kerndock_stream_adopt(const kerndock_runtime* runtime, const char* device,
                                      void* native, kerndock_stream** stream) {
  return create(
      stream, [&] { return KERNDOCK_NEED(runtime)->value.adopt_stream(native, or_empty(device)); });
}

void kerndock_stream_destroy(kerndock_stream* stream) { destroy(stream); }

const char* kerndock_stream_device(const kerndock_stream* stream) {
  return stream != nullptr ? stream->device.c_str() : nullptr;
}

void* kerndock_stream_native(const kerndock_stream* stream) {
  return stream != nullptr ? stream->value.native() : nullptr;
}

kerndock_status kerndock_stream_dispatch(kerndock_stream* stream, const char* name,
                                         const kerndock_launch* launch,
                                         const kerndock_argument* arguments, size_t count) {
  return guard([&] {
    KERNDOCK_NEED(stream)->value.dispatch_list(KERNDOCK_NEED(name), to_launch(launch),
                                               to_arguments(arguments, count).list());
  });
}

kerndock_status kerndock_stream_dispatch_kernel(kerndock_stream* stream,
                                                const kerndock_kernel* kernel,
                                                const kerndock_launch* launch,
                                                const kerndock_argument* arguments, size_t count) {
  return guard([&] {
    KERNDOCK_NEED(stream)->value.dispatch_list(KERNDOCK_NEED(kernel)->value, to_launch(launch),
                                               to_arguments(arguments, count).list());
  });
}

kerndock_status kerndock_stream_plan_output(kerndock_stream* stream, const kerndock_kernel* kernel,
                                            const kerndock_launch* launch,
                                            const kerndock_argument* arguments, size_t count,
                                            const char* output, kerndock_type* type, size_t* rank,
                                            int64_t* shape) {
  return guard([&] {
    const std::string_view name = KERNDOCK_NEED(output);
    const auto given = to_arguments(arguments, count);
    const kerndock::CallPlan plan = KERNDOCK_NEED(stream)->value.plan(
        KERNDOCK_NEED(kernel)->value, to_launch(launch), given.list());
    for (const kerndock::CallPlan::Output& planned : plan.outputs) {
      if (plan.arguments[planned.argument].name != name) continue;
      KERNDOCK_NEED(shape);
      std::tie(*KERNDOCK_NEED(type), *KERNDOCK_NEED(rank)) =
          std::tuple(from_type(planned.type), planned.shape.size());
      std::copy(planned.shape.begin(), planned.shape.end(), shape);
      return;
    }
    fail(kerndock::Code::bad_argument, "{}: the call leaves out no output called '{}'",
         kernel->info.name, name);
  });
}

kerndock_status kerndock_stream_allocate(kerndock_stream* stream, kerndock_type type, size_t rank,
                                         const int64_t* shape, kerndock_buffer** buffer) {
  return create(buffer, [&] {
    return KERNDOCK_NEED(stream)->value.allocate(to_type(type), to_shape(rank, shape));
  });
}

kerndock_status kerndock_stream_allocate_pinned(kerndock_stream* stream, kerndock_type type,
                                                size_t count, kerndock_buffer** buffer) {
  return create(buffer,
                [&] { return KERNDOCK_NEED(stream)->value.allocate_pinned(to_type(type), count); });
}

kerndock_status kerndock_stream_upload(kerndock_stream* stream, const void* values, size_t count,
                                       const kerndock_buffer* buffer) {
  return guard([&] {
    const kerndock::AnyBuffer& target = KERNDOCK_NEED(buffer)->value;
    KERNDOCK_NEED(stream)->value.upload_from(to_host(target.type(), values, count, false), target);
  });
}

kerndock_status kerndock_stream_download(kerndock_stream* stream, const kerndock_buffer* buffer,
                                         void* values, size_t count) {
  return guard([&] {
    const kerndock::AnyBuffer& source = KERNDOCK_NEED(buffer)->value;
    KERNDOCK_NEED(stream)->value.download_to(source, to_host(source.type(), values, count, true));
  });
}

kerndock_status kerndock_stream_copy(kerndock_stream* stream, const kerndock_buffer* source,
                                     const kerndock_buffer* target) {
  return guard([&] {
    KERNDOCK_NEED(stream)->value.copy(KERNDOCK_NEED(source)->value, KERNDOCK_NEED(target)->value);
  });
}

kerndock_status kerndock_stream_fill(kerndock_stream* stream, const kerndock_buffer* buffer,
                                     kerndock_type type, const void* value) {
  return guard([&] {
    KERNDOCK_NEED(stream)->value.fill_with(
        KERNDOCK_NEED(buffer)->value,
        kerndock::Argument::scalar(to_type(type), KERNDOCK_NEED(value)));
  });
}

kerndock_status kerndock_stream_set_global(kerndock_stream* stream, const char* name,
                                           kerndock_type type, const void* values, size_t count) {
  return guard([&] {
    KERNDOCK_NEED(stream)->value.set_global_from(KERNDOCK_NEED(name),
                                                 to_host(to_type(type), values, count, false));
  });
}

kerndock_status kerndock_stream_get_global(kerndock_stream* stream, const char* name,
                                           kerndock_type type, void* values, size_t count) {
  return guard([&] {
    KERNDOCK_NEED(stream)->value.get_global_to(KERNDOCK_NEED(name),
                                               to_host(to_type(type), values, count, true));
  });
}

kerndock_status kerndock_stream_follow(kerndock_stream* stream, void* native) {
  return guard([&] { KERNDOCK_NEED(stream)->value.follow(native); });
}

kerndock_status kerndock_stream_lead(kerndock_stream* stream, void* native) {
  return guard([&] { KERNDOCK_NEED(stream)->value.lead(native); });
}

kerndock_status kerndock_stream_claim(kerndock_stream* stream, const kerndock_buffer* buffer) {
  return guard([&] { KERNDOCK_NEED(stream)->value.claim(KERNDOCK_NEED(buffer)->value); });
}

kerndock_status kerndock_stream_then(kerndock_stream* stream, kerndock_callback* callback,
                                     void* user) {
  return guard([&] {
    KERNDOCK_NEED(stream)->value.then(
        [call = KERNDOCK_NEED(callback), user] { call(KERNDOCK_OK, user); },
        [callback, user](const kerndock::Error& error) {
          callback(guard([&] { throw error; }), user);
        });
  });
}

kerndock_status kerndock_stream_synchronize_for(kerndock_stream* stream, double seconds,
                                                int32_t* done) {
  return guard([&] {
    const std::chrono::duration<double> limit(seconds);
    int32_t& result = *KERNDOCK_NEED(done);
    result = KERNDOCK_NEED(stream)->value.synchronize_for(limit) ? 1 : 0;
  });
}

kerndock_status kerndock_stream_synchronize(kerndock_stream* stream) {
  return guard([&] { KERNDOCK_NEED(stream)->value.synchronize(); });
}
