/* Calls that have been checked once, to be replayed side by side where they can be. */
#ifndef KERNDOCK_C_GRAPH_H
#define KERNDOCK_C_GRAPH_H

#include <stddef.h>

#include "kerndock/c/stream.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_graph kerndock_graph;

/* Gives the stream the calls to record. If it returns a failure, so does the recording. */
typedef kerndock_status kerndock_calls(kerndock_stream* stream, void* user);

kerndock_status kerndock_stream_record(kerndock_stream* stream, kerndock_calls* calls, void* user,
                                       kerndock_graph** graph);
kerndock_status kerndock_stream_replay(kerndock_stream* stream, const kerndock_graph* graph);

/* How many calls it has. */
size_t kerndock_graph_size(const kerndock_graph* graph);
/* Changes named arguments of one call, counted from 0, or of every call of a kernel. */
kerndock_status kerndock_graph_set(kerndock_graph* graph, size_t call,
                                   const kerndock_argument* values, size_t count);
kerndock_status kerndock_graph_set_kernel(kerndock_graph* graph, const char* kernel,
                                          const kerndock_argument* values, size_t count);
/* Has every argument that lies in `old` use the same part of `replacement`. */
kerndock_status kerndock_graph_replace(kerndock_graph* graph, const kerndock_buffer* old,
                                       const kerndock_buffer* replacement);
/* Rewrites its kernels to run faster now, and not in the background after a few replays. */
kerndock_status kerndock_graph_optimize(kerndock_graph* graph);
/* How many launches the next replay has. */
kerndock_status kerndock_graph_launches(const kerndock_graph* graph, size_t* count);
/* What was done to each call, or why not, as a list of one string. */
kerndock_status kerndock_graph_explain(const kerndock_graph* graph, kerndock_strings** text);
/* The calls and what waits for what, in Graphviz's language, as a list of one string. */
kerndock_status kerndock_graph_to_graphviz(const kerndock_graph* graph, kerndock_strings** text);

void kerndock_graph_destroy(kerndock_graph* graph);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
