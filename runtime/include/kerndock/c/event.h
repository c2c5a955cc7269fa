/* A point in a stream's work. */
#ifndef KERNDOCK_C_EVENT_H
#define KERNDOCK_C_EVENT_H

#include <stdint.h>

#include "kerndock/c/stream.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_event kerndock_event;

/* Marks the end of what has been queued so far. */
kerndock_status kerndock_stream_event(kerndock_stream* stream, kerndock_event** event);
/* Has the stream's later work wait for it. */
kerndock_status kerndock_stream_wait(kerndock_stream* stream, const kerndock_event* event);

/* Gives 1 if the work before it is done, and otherwise 0. */
kerndock_status kerndock_event_ready(const kerndock_event* event, int32_t* ready);
kerndock_status kerndock_event_synchronize(const kerndock_event* event);
/* Waits for at most `seconds`, and gives what `kerndock_event_ready` then would. */
kerndock_status kerndock_event_synchronize_for(const kerndock_event* event, double seconds,
                                               int32_t* done);
/* Waits for both, and gives the device's time between them. */
kerndock_status kerndock_event_since(const kerndock_event* event, const kerndock_event* start,
                                     double* milliseconds);

void kerndock_event_destroy(kerndock_event* event);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
