// A stream's order with the host, with other streams, and with other libraries.

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {

/// What an `Event` refers to.
struct EventState {
  std::unique_ptr<backend::Event> event;
  memory::Point point;
  std::string device;
};

namespace {

void order_natively(StreamState& stream, void* earlier, void* later) {
  stream.check_is_not_recording("a wait");
  if (earlier == later) return;
  stream.check_is_running("a wait");
  backend::native_streams_of(stream.executor().device()).order(earlier, later);
}

}  // namespace

void Stream::synchronize() {
  state().check_is_running("synchronize");
  state().timeline().synchronize();
}

Event Stream::event() {
  state().check_is_running("an event");
  std::unique_ptr<backend::Event> recorded = state().executor().queue().timed_event();
  memory::Point point = state().timeline().point_at(recorded.get());
  Event event;
  event.state_ =
      std::make_shared<EventState>(EventState{std::move(recorded), std::move(point), device()});
  return event;
}

void Stream::wait(const Event& event) {
  state().check_is_not_recording("a wait");
  const EventState& its = event.state();
  its.device == state().device().name ? state().timeline().follow(its.point) : its.point.wait();
}

void Stream::follow(void* native) { order_natively(state(), native, this->native()); }

void Stream::lead(void* native) { order_natively(state(), this->native(), native); }

void Stream::claim(const AnyBuffer& buffer) {
  state().check_is_not_recording("a claim");
  if (!buffer.allocation_) return;
  const Argument claimed = Argument::device(buffer);
  if (!command::is_on(state().device(), claimed)) {
    command::refuse_device(state().device(), claimed, "claim", "the buffer");
  }
  state().executor().claim(*buffer.allocation_);
}

const EventState& Event::state() const {
  if (!state_) fail(Code::bad_argument, "this Event is empty; get one from Stream::event");
  return *state_;
}

bool Event::ready() const { return state().point.is_reached(); }

void Event::synchronize() const { state().point.wait(); }

std::chrono::duration<double, std::milli> Event::since(const Event& start) const {
  if (start.state().device != state().device) {
    fail(Code::bad_argument, "can't time from an event on {} to one on {}", start.state().device,
         state().device);
  }
  start.synchronize();
  synchronize();
  return std::chrono::duration<double, std::milli>(
      state().event->milliseconds_since(*start.state().event));
}

}  // namespace kerndock
