#include "server.hpp"

#include <chrono>
#include <deque>
#include <thread>

#include "backend/backends.hpp"
#include "backend/device_fault.hpp"
#include "backend/worker/link.hpp"
#include "base/child.hpp"
#include "base/shared_memory.hpp"
#include "command/host_abi.hpp"
#include "command/sent_call.hpp"
#include "holdings.hpp"
#include "last_words.hpp"
#include "progress.hpp"
#include "slots.hpp"

namespace kerndock::worker {
namespace {

std::shared_ptr<memory::Timeline> open_timeline(const request::Start& start) {
  const auto pool =
      std::make_shared<memory::Pool>(backend::open_device(start.device, Log(LogLevel::off)), 0);
  return std::make_shared<memory::Timeline>(pool, pool->device().make_queue(0),
                                            memory::Timeline::Owner::runtime);
}

/// It has one queue for all of the host's streams, so that only one call can be to blame.
class Server final : command::HostServices {
 public:
  Server(Board& board, const Descriptor& socket, Link& link, Progress& progress,
         const request::Start& start)
      : board_(board),
        socket_(socket),
        link_(link),
        progress_(progress),
        timeline_(open_timeline(start)) {
    if (sharing_->identity() != start.identity) {
      fail(Code::no_device, "its {} is not the host's; has CUDA_VISIBLE_DEVICES changed?",
           start.device);
    }
    progress_.follow(*timeline_, *sharing_, start.is_exact);
    progress_.finish_now();
  }

  void run() {
    queue_.enter([&] { serve_until_resumed(); });
    timeline_->synchronize();
  }

 private:
  /// A request under way. Another may come within a host function's.
  struct Frame {
    std::string message;
    request::Run run;
    Slots slots;
    std::shared_ptr<const Holdings::Function> function;
  };

  /// Returns nothing once it is dismissed. The result lasts until the next request at this depth.
  std::optional<request::Resume> serve_until_resumed() noexcept try {
    Frame& frame = depth_ < frames_.size() ? frames_[depth_] : frames_.emplace_back();
    while (link_.receive(frame.message, no_limit)) {
      progress_.begin();
      wire::Reader reader(frame.message);
      const auto header = reader.take<request::Header>();
      if (header.kind == request::Kind::resume) {
        progress_.catch_up();
        return reader.take<request::Resume>();
      }
      ++depth_;
      header.wants_answer ? answer(header.kind, reader, frame) : obey(header.kind, reader, frame);
      --depth_;
      frame.slots.release();
      frame.function.reset();
      if (depth_ == 0) timeline_->end_step();
      forget_if_long(frame.message);
    }
    return std::nullopt;
  } catch (const std::exception& error) {
    give_up(error);
  }

  /// Whatever came before has then finished, unless that is what failed.
  [[noreturn]] void give_up(const std::exception& error) noexcept {
    try {
      progress_.finish_earlier();
    } catch (const Error& earlier) {
      leave_for(earlier, board_);
    }
    leave_for(error, board_);
  }

  void obey(request::Kind kind, wire::Reader& reader, Frame& frame) {
    if (kind == request::Kind::run) {
      launch(take_run(reader, frame), frame);
    } else if (kind == request::Kind::fill) {
      queue_.fill(reader.take<request::Fill>().fill);
    } else {
      std::ignore = perform(kind, reader, frame);
      return progress_.note();
    }
    progress_.note_launch(link_.has_message());
  }

  void answer(request::Kind kind, wire::Reader& reader, Frame& frame) {
    std::string message;
    try {
      message = wire::pack(news::Kind::answer) + perform(kind, reader, frame);
    } catch (const backend::DeviceFault&) {
      throw;
    } catch (const Error& error) {
      message = wire::pack(news::Kind::refusal, Refusal{error.code(), error.what()});
    }
    progress_.note();
    link_.send(message);
  }

  /// Returns the answer.
  std::string perform(request::Kind kind, wire::Reader& reader, Frame& frame) {
    using request::Kind;
    const bool is_only_queued = kind == Kind::copy || kind == Kind::write_global;
    is_only_queued ? progress_.catch_up() : progress_.finish_earlier();
    switch (kind) {
      case Kind::map: map(reader.take<request::Map>()); break;
      case Kind::open_library: holdings_.open(reader.take<request::OpenLibrary>()); break;
      case Kind::load_module: return wire::pack(holdings_.load(reader.take<request::LoadModule>()));
      case Kind::find_function:
        return wire::pack(holdings_.find(reader.take<request::FindFunction>()));
      case Kind::find_global: return wire::pack(holdings_.find(reader.take<request::FindGlobal>()));
      case Kind::drop: holdings_.drop(reader.take<request::Drop>().id); break;
      case Kind::prepare: return wire::pack(prepare(reader.take<request::Prepare>()));
      case Kind::run: call(take_run(reader, frame), frame); break;
      case Kind::copy: queue_.copy_rows(reader.take<request::Copy>().rows); break;
      case Kind::write_global: write(reader.take<request::WriteGlobal>()); break;
      case Kind::read_global: return wire::pack(read(reader.take<request::ReadGlobal>()));
      case Kind::stamp: stamp(); break;
      default: fail(Code::io, "the memory that it shares has been overwritten");
    }
    return {};
  }

  void map(const request::Map& chunk) {
    std::shared_ptr<void> mapping =
        sharing_->map(receive_descriptor(socket_), {chunk.address, chunk.bytes}, chunk.side);
    if (!mapping) {
      fail(Code::out_of_memory, "the addresses from {} on are taken",
           static_cast<void*>(chunk.address));
    }
    holdings_.keep(chunk.id, std::move(mapping));
  }

  int prepare(const request::Prepare& request) {
    const backend::Function& kernel = *holdings_.get<Holdings::Function>(request.function)->kernel;
    kernel.prepare_for(request.geometry);
    return kernel.resident_blocks(static_cast<int>(request.geometry.threads_per_block()),
                                  request.geometry.shared);
  }

  void write(const request::WriteGlobal& request) {
    holdings_.get<Holdings::Global>(request.global)->memory->write(queue_, request.bytes);
  }

  std::string read(const request::ReadGlobal& request) {
    backend::Global& global = *holdings_.get<Holdings::Global>(request.global)->memory;
    std::string bytes(global.size(), '\0');
    global.read(queue_, bytes.data());
    queue_.synchronize();
    return bytes;
  }

  void stamp() {
    board_.stamps[progress_.begun() % Board::most_unfinished] =
        std::chrono::steady_clock::now().time_since_epoch().count();
    progress_.finish_now();
  }

  const Holdings::Function& take_run(wire::Reader& reader, Frame& frame) {
    reader(frame.run);
    frame.function = holdings_.get<Holdings::Function>(frame.run.function);
    frame.slots.take(frame.run, textures_);
    return *frame.function;
  }

  void launch(const Holdings::Function& function, const Frame& frame) {
    const schema::Geometry& geometry = frame.run.geometry;
    if (geometry.shared != 0) function.kernel->prepare_for(geometry);
    queue_.launch({*function.kernel, geometry, frame.slots.addresses(), frame.slots.textures()});
  }

  void call(const Holdings::Function& function, const Frame& frame) {
    command::run_host_function(
        *function.host_function,
        {device_.info().gpu, timeline_->native(), frame.slots.addresses(), frame.run.counts.data()},
        *this);
    std::fflush(stdout);
  }

  // What a host function asks for, the host is asked for.

  template <class Question>
  request::Resume ask(news::Kind kind, const Question& question) {
    try {
      progress_.note();
      link_.send(wire::pack(kind, question));
    } catch (const Error& error) {
      give_up(error);
    }
    const std::optional<request::Resume> resume = serve_until_resumed();
    if (!resume) Child::leave();
    if (resume->refusal) throw Error(resume->refusal->code, resume->refusal->message);
    return *resume;
  }

  std::optional<std::int64_t> extent(std::string_view name) override {
    return ask(news::Kind::extent, name).value;
  }

  void dispatch(std::string_view kernel, const Launch& launch,
                std::span<const Argument> arguments) override {
    const command::SentCall call(kernel, launch, arguments);
    call.deliver(ask(news::Kind::dispatch, call.message()).host_memory);
  }

  void log(std::uint32_t level, std::string_view message) override {
    link_.send(wire::pack(news::Kind::log, news::LogLine{level, std::string(message)}));
  }

  void* state(const kerndock_state_kind& kind) override {
    const auto id = static_cast<Id>(
        ask(news::Kind::state, news::State{kind.name, kind.survives != 0}).value.value());
    if (!holdings_.get<void>(id)) {
      const auto unmake = [destroy = kind.destroy,
                           code = frames_[depth_ - 1].function](void* object) { destroy(object); };
      holdings_.keep(id, {command::make_state(kind), unmake});
    }
    return holdings_.get<void>(id).get();
  }

  Board& board_;
  const Descriptor& socket_;
  Link& link_;
  Progress& progress_;
  const std::shared_ptr<memory::Timeline> timeline_;
  backend::Device& device_ = timeline_->device();
  backend::Queue& queue_ = timeline_->queue();
  const std::unique_ptr<backend::Sharing> sharing_ = device_.make_sharing();
  Holdings holdings_{device_};
  TextureMeans textures_{*timeline_};
  std::deque<Frame> frames_;
  std::size_t depth_ = 0;
};

}  // namespace

void serve(Board& board, const Descriptor& socket) {
  Progress progress(board);
  Link link(board.news, board.requests, board.for_host, [&](const std::function<bool()>& is_ready) {
    progress.wait_until([&] { return is_ready() || board.is_dismissed != 0; });
    return is_ready();
  });
  std::string first;
  if (!link.receive(first, no_limit)) return;
  progress.begin();
  wire::Reader reader(first);
  std::ignore = reader.take<request::Header>();
  const auto start = reader.take<request::Start>();
  // To start holds up the driver, which the worker that has just replaced another needs more.
  if (start.is_spare) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  Server server(board, socket, link, progress, start);
  server.run();
  // What it keeps has been dropped by now, unless the host couldn't wait; and to exit frees the
  // rest.
  Child::leave();
}

}  // namespace kerndock::worker
