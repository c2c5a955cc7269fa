#pragma once

// Ordering work with the streams that other libraries' arrays are used on.

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <tuple>

#include "arrays.hpp"

namespace kerndock::python {

/// The current streams of the libraries whose arrays some work uses on one GPU.
class TheirStreams {
 public:
  /// Arrays that are elsewhere are the runtime's to refuse.
  void add(const Array& array, std::int32_t gpu) {
    if (!array.is_on_gpu() || array.view.gpu != gpu) return;
    must_wait_ = must_wait_ || !array.kind->has_streams || array.stream;
    if (array.stream) return add(*array.stream);
    if (array.kind == last_kind_) return;
    last_kind_ = array.kind;
    add(array.kind->current_stream(gpu));
  }

  void add(void* stream) {
    if (std::find(streams_.begin(), streams_.end(), stream) == streams_.end()) {
      streams_.push_back(stream);
    }
  }

  /// Whether the work can simply be queued on `first`.
  [[nodiscard]] bool is_one() const { return streams_.size() == 1 && !must_wait_; }
  [[nodiscard]] void* first() const { return streams_.front(); }

  /// Has what `work` gives `stream` come after all of theirs so far, and before all from now on.
  template <class Work>
  void around(Stream& stream, const Work& work) const {
    for (void* theirs : streams_) stream.follow(theirs);
    work();
    for (void* theirs : streams_) stream.lead(theirs);
    if (!must_wait_) return;
    // Unlike `synchronize`, this waits for no callback, which may need the turn that we have.
    const Event end = stream.event();
    std::ignore = end.since(end);
  }

 private:
  boost::container::small_vector<void*, 2> streams_;
  const ArrayKind* last_kind_ = nullptr;
  /// Some library may free or read its array at any time, on a stream that we can't know.
  bool must_wait_ = false;
};

}  // namespace kerndock::python
