// Events in the C API.

#include "boundary.hpp"
#include "handles.hpp"

using namespace kerndock::c;

kerndock_status kerndock_stream_event(kerndock_stream* stream, kerndock_event** event) {
  return create(event, [&] { return KERNDOCK_NEED(stream)->value.event(); });
}

kerndock_status kerndock_stream_wait(kerndock_stream* stream, const kerndock_event* event) {
  return guard([&] { KERNDOCK_NEED(stream)->value.wait(KERNDOCK_NEED(event)->value); });
}

kerndock_status kerndock_event_ready(const kerndock_event* event, int32_t* ready) {
  return guard([&] { *KERNDOCK_NEED(ready) = KERNDOCK_NEED(event)->value.ready() ? 1 : 0; });
}

kerndock_status kerndock_event_synchronize(const kerndock_event* event) {
  return guard([&] { KERNDOCK_NEED(event)->value.synchronize(); });
}

kerndock_status kerndock_event_synchronize_for(const kerndock_event* event, double seconds,
                                               int32_t* done) {
  return guard([&] {
    const std::chrono::duration<double> limit(seconds);
    int32_t& result = *KERNDOCK_NEED(done);
    result = KERNDOCK_NEED(event)->value.synchronize_for(limit) ? 1 : 0;
  });
}

kerndock_status kerndock_event_since(const kerndock_event* event, const kerndock_event* start,
                                     double* milliseconds) {
  return guard([&] {
    *KERNDOCK_NEED(milliseconds) =
        KERNDOCK_NEED(event)->value.since(KERNDOCK_NEED(start)->value).count();
  });
}

void kerndock_event_destroy(kerndock_event* event) { destroy(event); }
