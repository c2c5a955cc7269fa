#include "command/host_call.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "base/fail.hpp"
#include "command/conversation.hpp"

namespace kerndock::command {
namespace {

constexpr int max_depth = 64;

/// Destroys a host function's state as it was made: by its own code, with its device current.
struct Unmaker {
  void (*destroy)(void*);
  std::shared_ptr<const void> code;
  std::shared_ptr<memory::Timeline> timeline;

  void operator()(void* object) const noexcept {
    try {
      timeline->queue().enter([&] { destroy(object); });
    } catch (const Error&) {
      // The driver has gone, and what the object holds is best left alone.
    }
  }
};

class Services final : public ObjectKeeper {
 public:
  Services(CallTree& checked, const HostMeans& means)
      : tree_(checked), call_(checked.root().call()), means_(means) {}

  std::optional<std::int64_t> extent(std::string_view name) override {
    const std::optional<schema::Slot> slot = call_.signature->scope.find(name);
    if (!slot ||
        (call_.signature->is_inferable(*slot) && call_.origins[*slot] == bind::origin::unknown)) {
      return std::nullopt;
    }
    return call_.values[*slot];
  }

  void dispatch(std::string_view name, const Launch& launch,
                std::span<const Argument> arguments) override {
    // Of this version, whatever has been reloaded since.
    const registry::Callee callee = tree_.callee().linkage->find(name);
    const schema::KernelSchema& kernel = callee.kernel->schema;
    if (!kernel.is_amended) return means_.dispatch(callee, launch, arguments);
    std::vector named(arguments.begin(), arguments.end());
    bind::name_by_position(kernel, named, tree_.root().kernel().plugin.vintage());
    means_.dispatch(callee, launch, named);
  }

  void log(std::uint32_t level, std::string_view message) override {
    means_.log.write(static_cast<LogLevel>(std::min<std::uint32_t>(level, KERNDOCK_LOG_ERROR)),
                     text("{}: {}", call_.kernel->full_name, message));
  }

  void* state(const kerndock_state_kind& kind) override {
    const auto make = [&] {
      return std::shared_ptr<void>(make_state(kind),
                                   Unmaker{kind.destroy, tree_.root().callable().host_code,
                                           means_.timeline.shared_from_this()});
    };
    return object(kind.name, kind.survives != 0, std::cref(make));
  }

  void* object(std::string_view name, bool survives,
               const std::function<std::shared_ptr<void>()>& make) override {
    means_.take_turn();
    return means_.instance.object({name, tree_.root().kernel().plugin.shared_from_this(), survives},
                                  make, means_.timeline);
  }

 private:
  CallTree& tree_;
  const bind::Call& call_;
  const HostMeans& means_;
};

class Nesting {
 public:
  explicit Nesting(const bind::Call& call) {
    if (depth == max_depth) call.refuse("host functions are nested more than {} deep", max_depth);
    ++depth;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth; }

 private:
  static inline thread_local int depth = 0;
};

}  // namespace

void call_host_function(CallTree& call, const HostMeans& means) {
  KernelCall& root = call.root();
  const Nesting nesting(root.call());
  const schema::Signature& signature = *root.call().signature;
  std::array<std::uint64_t, schema::max_parameters> counts{};
  for (std::size_t place = 0; place < signature.formals.size(); ++place) {
    const std::optional<std::uint16_t> index = signature.formals[place].parameter();
    if (index) {
      counts[place] = root.call().bound[*index].bytes / signature.parameters[*index].type.size;
    }
  }
  Services services(call, means);
  backend::Queue& queue = means.timeline.queue();
  with_context(call.name(), [&] {
    if (root.callable().isolated != nullptr) {
      means.take_turn();  // No thread may wait for that while it has a worker's.
      return converse(root, std::span(counts).first(signature.formals.size()), queue, services);
    }
    const HostFrame frame{means.timeline.device().info().gpu, means.timeline.native(), root.slots(),
                          counts.data()};
    queue.enter([&] { run_host_function(*root.callable().host_function, frame, services); });
  });
}

}  // namespace kerndock::command
