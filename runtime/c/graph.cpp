// Recording, changing and replaying graphs in the C API.

#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

using namespace kerndock::c;

kerndock_status kerndock_stream_record(kerndock_stream* stream, kerndock_calls* calls, void* user,
                                       kerndock_graph** graph) {
  return create(graph, [&] {
    return KERNDOCK_NEED(stream)->value.record([&] {
      const kerndock_status status = KERNDOCK_NEED(calls)(stream, user);
      if (status == KERNDOCK_OK) return;
      throw kerndock::Error(static_cast<kerndock::Code>(status), kerndock_last_error());
    });
  });
}

kerndock_status kerndock_stream_replay(kerndock_stream* stream, const kerndock_graph* graph) {
  return guard([&] { KERNDOCK_NEED(stream)->value.replay(KERNDOCK_NEED(graph)->value); });
}

size_t kerndock_graph_size(const kerndock_graph* graph) {
  return graph != nullptr ? graph->value.size() : 0;
}

kerndock_status kerndock_graph_set(kerndock_graph* graph, size_t call,
                                   const kerndock_argument* values, size_t count) {
  return guard(
      [&] { KERNDOCK_NEED(graph)->value.set_list(call, to_arguments(values, count).list()); });
}

kerndock_status kerndock_graph_set_kernel(kerndock_graph* graph, const char* kernel,
                                          const kerndock_argument* values, size_t count) {
  return guard([&] {
    KERNDOCK_NEED(graph)->value.set_list(KERNDOCK_NEED(kernel), to_arguments(values, count).list());
  });
}

kerndock_status kerndock_graph_replace(kerndock_graph* graph, const kerndock_buffer* old,
                                       const kerndock_buffer* replacement) {
  return guard([&] {
    KERNDOCK_NEED(graph)->value.replace(KERNDOCK_NEED(old)->value,
                                        KERNDOCK_NEED(replacement)->value);
  });
}

kerndock_status kerndock_graph_optimize(kerndock_graph* graph) {
  return guard([&] { KERNDOCK_NEED(graph)->value.optimize(); });
}

kerndock_status kerndock_graph_launches(const kerndock_graph* graph, size_t* count) {
  return guard([&] { *KERNDOCK_NEED(count) = KERNDOCK_NEED(graph)->value.launches(); });
}

kerndock_status kerndock_graph_explain(const kerndock_graph* graph, kerndock_strings** text) {
  return create(text, [&] { return std::vector{KERNDOCK_NEED(graph)->value.explain()}; });
}

kerndock_status kerndock_graph_to_graphviz(const kerndock_graph* graph, kerndock_strings** text) {
  return create(text, [&] { return std::vector{KERNDOCK_NEED(graph)->value.to_graphviz()}; });
}

void kerndock_graph_destroy(kerndock_graph* graph) { destroy(graph); }
