// A stream's order with the host, with other streams, and with other libraries.

#include <tuple>
#include <typeinfo>
#include <utility>

#include "backend/backends.hpp"
#include "base/deadline.hpp"
#include "base/fail.hpp"
#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"
#include "schema/layout.hpp"

namespace kerndock {

/// What an `Event` refers to.
struct EventState {
  std::unique_ptr<backend::Event> event;
  memory::Point point;
  std::string device;
  Callbacks::Prefix callbacks;

  /// Once it is reached. A loss comes last, since it is thrown every time.
  void report() const {
    callbacks.report();
    event->report_loss();
  }
};

namespace {

void order_natively(StreamState& stream, void* earlier, void* later) {
  stream.check_is_not_recording("a wait");
  if (earlier == later) return;
  stream.check_is_running("a wait");
  backend::native_streams_of(stream.executor().device()).order(earlier, later);
}

}  // namespace

void Stream::then(std::function<void()> callback, std::function<void(const Error&)> on_error) {
  StreamState& stream = state();
  if (!callback) fail(Code::bad_argument, "then: the callback is empty");
  stream.check_is_running("a callback");
  std::unique_ptr<backend::Event> recorded = stream.executor().queue().blocking_event();
  memory::Point point = stream.timeline().point_at(recorded.get());
  stream.callbacks().add({std::move(callback),
                          std::move(on_error),
                          std::move(recorded),
                          std::move(point),
                          {stream.context(), &stream.context()->log}});
}

// These two read nothing else of the stream until the callbacks have run, since one may be using
// it.

void Stream::synchronize() {
  state().check_is_not_recorded_here("synchronize");
  const Callbacks::Prefix callbacks = state().callbacks().all();
  if (callbacks.of) std::ignore = callbacks.wait(Deadline());
  state().check_is_running("synchronize");
  state().timeline().synchronize();
  callbacks.report();
}

bool Stream::synchronize_for(std::chrono::duration<double> limit) {
  const Deadline deadline(limit);
  state().check_is_not_recorded_here("synchronize");
  const Callbacks::Prefix callbacks = state().callbacks().all();
  if (!callbacks.wait(deadline)) return false;
  state().check_is_running("synchronize");
  if (!deadline.poll([&] { return state().timeline().poll(); })) return false;
  callbacks.report();
  return true;
}

Event Stream::event() {
  state().check_is_running("an event");
  std::unique_ptr<backend::Event> recorded = state().executor().queue().timed_event();
  memory::Point point = state().timeline().point_at(recorded.get());
  Event event;
  event.state_ = std::make_shared<EventState>(
      EventState{std::move(recorded), std::move(point), device(), state().callbacks().so_far()});
  return event;
}

void Stream::wait(const Event& event) {
  state().check_is_not_recording("a wait");
  const EventState& its = event.state();
  its.device == state().device().name ? state().timeline().follow(its.point) : its.point.wait();
  state().executor().queue().inherit_losses(*its.event);
}

void Stream::follow(void* native) { order_natively(state(), native, this->native()); }

void Stream::lead(void* native) {
  order_natively(state(), this->native(), native);
  state().executor().finish_isolated_work();
}

void Stream::claim(const AnyBuffer& buffer) {
  state().check_is_not_recording("a claim");
  if (!buffer.allocation_) return;
  const Argument claimed = Argument::device(buffer);
  if (!command::is_on(state().device(), claimed)) {
    command::refuse_device(state().device(), claimed, "claim", "the buffer");
  }
  state().executor().claim(
      *buffer.allocation_,
      memory::ByteRange::of(claimed.data,
                            schema::size_in_bytes(buffer.layout().reach(), buffer.type())));
}

const EventState& Event::state() const {
  if (!state_) fail(Code::bad_argument, "this Event is empty; get one from Stream::event");
  return *state_;
}

bool Event::ready() const {
  const Deadline now(Deadline::Seconds::zero());
  if (!state().point.is_reached() || !state().callbacks.wait(now)) return false;
  state().event->report_loss();
  return true;
}

void Event::synchronize() const {
  if (state().callbacks.of) std::ignore = state().callbacks.wait(Deadline());
  state().point.wait();
  state().report();
}

bool Event::synchronize_for(std::chrono::duration<double> limit) const {
  const Deadline deadline(limit);
  if (!state().callbacks.wait(deadline)) return false;
  if (!deadline.poll([&] { return state().point.is_reached(); })) return false;
  state().report();
  return true;
}

std::chrono::duration<double, std::milli> Event::since(const Event& start) const {
  if (start.state().device != state().device) {
    fail(Code::bad_argument, "can't time from an event on {} to one on {}", start.state().device,
         state().device);
  }
  const backend::Event& from = *start.state().event;
  const backend::Event& to = *state().event;
  if (typeid(from) != typeid(to)) {
    fail(Code::bad_argument,
         "can't time between the events of a runtime that isolates plugins and one that doesn't");
  }
  start.state().point.wait();
  state().point.wait();
  to.report_loss();
  return std::chrono::duration<double, std::milli>(to.milliseconds_since(from));
}

}  // namespace kerndock
