#include "command/conversation.hpp"

#include <exception>
#include <optional>
#include <string>

#include "backend/worker/mixed_queue.hpp"
#include "backend/worker/remote.hpp"
#include "backend/worker/stopwatch.hpp"
#include "base/interruption.hpp"
#include "command/sent_call.hpp"

namespace kerndock::command {
namespace {

namespace worker = backend::worker;
namespace news = worker::news;

class Listener {
 public:
  Listener(const worker::IsolatedFunction& function, worker::MixedQueue& queue,
           ObjectKeeper& services)
      : function_(function), queue_(queue), services_(services) {}

  bool has_returned = false;
  std::optional<worker::Refusal> refusal;

  /// For going on after a question.
  [[nodiscard]] worker::Errand errand() const {
    worker::Errand errand = function_.errand(queue_.serial);
    errand.kind = worker::Errand::Kind::resumed;
    return errand;
  }

  /// Reads a message, and returns what to do for it. Throws if it makes no sense.
  std::function<void()> read(std::string_view message) {
    wire::Reader reader(message);
    const auto kind = reader.take<news::Kind>();
    const std::string_view rest = reader.left();
    switch (kind) {
      case news::Kind::refusal: refusal = wire::unpack<worker::Refusal>(rest); [[fallthrough]];
      case news::Kind::answer: return [this] { has_returned = true; };
      case news::Kind::log: return [this, line = wire::unpack<news::LogLine>(rest)] { log(line); };
      case news::Kind::extent:
        return answering([this, name = wire::unpack<std::string>(rest)](auto& resume) {
          resume.value = services_.extent(name);
        });
      case news::Kind::state:
        return answering([this, state = wire::unpack<news::State>(rest)](auto& resume) {
          resume.value = id_of(state);
        });
      case news::Kind::dispatch:
        return answering([this, call = std::make_shared<ReceivedCall>(rest)](auto& resume) {
          services_.dispatch(call->kernel(), call->launch(), call->arguments());
          resume.host_memory = call->host_memory();
        });
    }
    fail(Code::io, "it is of no known kind");
  }

 private:
  /// The function is answered whatever goes wrong, since its worker can do nothing else until then.
  std::function<void()> answering(std::function<void(worker::request::Resume&)> serve) {
    return [this, serve = std::move(serve)] {
      worker::request::Resume resume;
      try {
        serve(resume);
        queue_.turn_to(function_.worker());
      } catch (const Error& error) {
        if (error.code() == Code::interrupted) throw;
        resume.refusal = {error.code(), error.what()};
      }
      queue_.note(function_.worker().send(resume, errand()));
    };
  }

  void log(const news::LogLine& line) noexcept try {
    services_.log(line.level, line.message);
  } catch (...) {
    // The host's sink threw, which a function in this process wouldn't hear of either.
  }

  /// The worker makes the object itself, whenever it has none under that number.
  std::int64_t id_of(const news::State& state) {
    const auto make = [&] {
      return std::make_shared<worker::Kept>(function_.worker().shared_from_this());
    };
    return static_cast<std::int64_t>(
        static_cast<worker::Kept*>(services_.object(state.name, state.survives, make))->id);
  }

  const worker::IsolatedFunction& function_;
  worker::MixedQueue& queue_;
  ObjectKeeper& services_;
};

void listen(worker::Process& process, Listener& listener) try {
  const worker::Clock::time_point start = worker::Clock::now();
  for (worker::LapTimer timer(process.timeout);;) {
    const std::optional<std::string> message = process.receive();
    if (!message) return;
    std::function<void()> serve;
    try {
      serve = listener.read(*message);
    } catch (const Error& error) {
      return worker::stop_for_nonsense(process, error);
    }
    serve();
    if (listener.has_returned) return;
    const worker::Clock::time_point now = worker::Clock::now();
    if (timer.lap(now)) return process.stop(worker::overdue(process.timeout), listener.errand());
    check_interruption_of_wait(start, now);
  }
} catch (const std::exception& error) {
  process.stop({Code::interrupted, error.what()}, listener.errand());
  throw;
}

}  // namespace

void converse(KernelCall& call, std::span<const std::uint64_t> counts, backend::Queue& queue,
              ObjectKeeper& services) {
  const worker::IsolatedFunction& function = *call.callable().isolated;
  worker::MixedQueue& mixed = worker::as_mixed(queue);
  mixed.turn_to(function.worker());
  const worker::Worker::Turn turn(function.worker());
  function.worker().finish_earlier();
  const worker::Ticket first =
      mixed.send_to(function.worker(), [&](const worker::Process& process) {
        return function.send_run(process, call.as_launch_of(function), mixed.serial, counts);
      });
  const worker::Worker::Conversation conversation(function.worker());
  Listener listener(function, mixed, services);
  listen(*first.process, listener);
  if (!listener.has_returned) {
    // All that it was sent may be done, if it ended between a question and the answer.
    mixed.note(function.worker().send(worker::request::Resume{}, listener.errand()));
    mixed.synchronize_workers();
  }
  if (listener.refusal) worker::refuse_as_told(*listener.refusal);
}

}  // namespace kerndock::command
