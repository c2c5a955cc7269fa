// Waiting for a stream, and when it can't be waited for.

#include "base/fail.hpp"
#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {

struct EventState {
  std::unique_ptr<backend::Marker> marker;
};

void StreamState::check_is_not_captured(std::string_view what) const {
  if (!queue().is_captured()) return;
  fail(Code::not_recordable,
       "{} can't be done while another library is capturing the stream; do it before", what);
}

void StreamState::check_is_running(std::string_view what) const {
  if (recording_ != nullptr) {
    fail(Code::not_recordable,
         "{} can't be recorded: a graph holds dispatches, copies and fills of one device's "
         "buffers, and set_global",
         what);
  }
  check_is_not_captured(what);
}

void Stream::synchronize() {
  state().check_is_running("synchronize");
  state().queue().synchronize();
}

Event Stream::event() {
  state().check_is_running("an event");
  Event event;
  event.state_ = std::make_shared<EventState>(EventState{state().queue().mark()});
  return event;
}

void Stream::wait(const Event& event) {
  if (state().recording() != nullptr) state().check_is_running("a wait");
  const backend::Marker& marker = *event.state().marker;
  marker.device == device() ? state().queue().wait_for(marker) : marker.wait();
}

void Stream::follow(void* native) {
  if (native == this->native() && state().recording() == nullptr) return;
  state().check_is_running("a wait");
  state().queue().follow(native);
}

void Stream::lead(void* native) {
  if (native == this->native() && state().recording() == nullptr) return;
  state().check_is_running("a wait");
  state().queue().lead(native);
}

void Stream::claim(const AnyBuffer& buffer) {
  if (state().recording() != nullptr) state().check_is_running("a claim");
  if (buffer.allocation_) state().order(*buffer.allocation_, Access::write, "claim", "the buffer");
}

const EventState& Event::state() const {
  if (!state_) fail(Code::bad_argument, "this Event is empty; get one from Stream::event");
  return *state_;
}

bool Event::ready() const { return state().marker->is_reached(); }

void Event::synchronize() const { state().marker->wait(); }

std::chrono::duration<double, std::milli> Event::since(const Event& start) const {
  if (start.state().marker->device != state().marker->device) {
    fail(Code::bad_argument, "can't time from an event on {} to one on {}",
         start.state().marker->device, state().marker->device);
  }
  start.synchronize();
  synchronize();
  return std::chrono::duration<double, std::milli>(
      state().marker->milliseconds_since(*start.state().marker));
}

}  // namespace kerndock
