#pragma once

// Which graph, if any, the calling thread is recording.

#include <utility>

#include "objects.hpp"

namespace kerndock::python {

/// Says, while it lives, that the calling thread is recording a graph on a stream.
class Recording {
 public:
  Recording(StreamObject& on, GraphObject& into)
      : stream(on), graph(into), outer_(std::exchange(innermost, this)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { innermost = outer_; }

  /// The one on `stream`; or if that is null, the innermost of the runtime. Null if there is none.
  static Recording* find(const SharedRuntime& shared, const StreamObject* stream) {
    Recording* found = innermost;
    while (found != nullptr &&
           (stream != nullptr ? &found->stream != stream : found->stream.shared.get() != &shared)) {
      found = found->outer_;
    }
    return found;
  }

  StreamObject& stream;
  GraphObject& graph;

 private:
  static inline thread_local constinit Recording* innermost = nullptr;

  Recording* outer_;
};

}  // namespace kerndock::python
