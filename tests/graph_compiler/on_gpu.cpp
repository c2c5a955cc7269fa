// The rig on a real driver, and what only that can show.

#include <chrono>
#include <cstdlib>
#include <optional>
#include <thread>

#include "graph_compiler/rig.hpp"

namespace kerndock::test {

const bool is_real_gpu = true;
void set_up_driver() {}

namespace {

/// Three calls in a row of one kernel, on seeded data.
class Thrice {
 public:
  /// Throws if the kernel takes no call whose extents are all `size`.
  Thrice(const Runtime& runtime, Stream& stream, const Kernel& kernel, std::size_t overload,
         std::int64_t size)
      : stream_(stream), info_(kernel.info()), size_(size) {
    std::vector<Argument> given;
    const auto give = [&](Argument value, const std::string& name) {
      given.emplace_back(value).name = name;
    };
    for (const std::string& name : info_.extents) {
      give(Argument::scalar(type_of<std::int64_t>, &size_), name);
    }
    for (const ParameterInfo& parameter : info_.parameters) {
      if (parameter.role != Role::scalar) continue;
      give(Argument::scalar(type_of<std::int64_t>, parameter.inferable ? &size_ : &one_),
           parameter.name);
    }
    for (const auto& [name, type] : info_.overloads[overload].types) {
      given.push_back(Argument::type_choice(name, type));
    }
    call_ = stream.sample_call(kernel, {}, given);
    for (const Argument& buffer : call_.arguments) {
      if (!buffer.is_buffer() || buffer.count == 0) continue;
      auto* start = static_cast<std::byte*>(const_cast<void*>(buffer.data));
      memories_.push_back(runtime.wrap(start, buffer.layout->reach() * buffer.type.size));
    }
    start_ = contents();
    graph = stream.record([&] {
      for (int i = 0; i < 3; ++i) stream.dispatch_list(kernel, {}, call_.arguments);
    });
  }

  std::vector<std::vector<std::byte>> results() {
    for (std::size_t i = 0; i < memories_.size(); ++i) stream_.upload(start_[i], memories_[i]);
    stream_.replay(graph);
    return contents();
  }

  Graph graph;

 private:
  std::vector<std::vector<std::byte>> contents() {
    std::vector<std::vector<std::byte>> all;
    all.reserve(memories_.size());
    for (const Buffer<std::byte>& memory : memories_) all.push_back(stream_.download(memory));
    return all;
  }

  Stream& stream_;
  KernelInfo info_;
  std::int64_t size_;
  std::int64_t one_ = 1;
  SampleCall call_;
  std::vector<Buffer<std::byte>> memories_;
  std::vector<std::vector<std::byte>> start_;
};

bool is_repeatable(const Kernel& kernel) {
  // These take their sums or their places by atomics, in any order.
  if (contains(kernel.signature(), "zeroed f") || kernel.name() == "corpus.find_odd") return false;
  return !kernel.has_state() && !contains(kernel.name(), "trap");
}

TEST_CASE_FIXTURE(Rig, "the bundled kernels and the corpus give the same bits rewritten") {
  runtime.add_path(KERNDOCK_TEST_PLUGINS "/test_corpus.so");
  int joined = 0;
  int overlapped = 0;
  for (const Kernel& kernel : runtime.kernels()) {
    if (!is_repeatable(kernel)) continue;
    for (std::size_t overload = 0; overload < std::min<std::size_t>(kernel.overloads().size(), 3);
         ++overload) {
      for (const std::int64_t size : {8, 96}) {
        std::optional<Thrice> calls;
        try {
          calls.emplace(runtime, stream, kernel, overload, size);
        } catch (const Error&) {
          continue;
        }
        const auto expected = calls->results();
        if (calls->results() != expected) continue;
        calls->graph.optimize();
        const std::string explanation = calls->graph.explain();
        CHECK_MESSAGE((calls->results() == expected), "at a size of ", size, ": ", explanation);
        joined += contains(explanation, "(calls 0 to 2)") ? 1 : 0;
        overlapped += contains(explanation, ": overlapped") ? 1 : 0;
      }
    }
  }
  CHECK(logged("warn: a graph") == 0);
  CHECK(joined > 20);
  CHECK(overlapped > 20);
  MESSAGE(joined, " were joined, and ", overlapped, " overlapped");
}

TEST_CASE_FIXTURE(Rig, "a crash in a fused launch names its kernels") {
  const Graph graph = optimized([&](Stream& on) {
    on.dispatch("chains.scale", 0.5F, part(0, 1000), part(1, 1000));
    on.dispatch("chains.trap_above", 0.25F, part(1, 1000));
  });
  CHECK(graph.launches() == 1);
  reset();
  stream.replay(graph);
  CHECK_REFUSED(stream.synchronize(), device_fault,
                "In flight: chains.scale + chains.trap_above (2 calls in one launch).");
}

TEST_CASE_FIXTURE(Rig, "a process may exit while a graph is being compiled") {
  const Buffer<float> x = part(0, 1024);
  const Graph graph = stream.record([&] {
    for (int i = 0; i < 100; ++i) stream.dispatch("saxpy", 0.5F, x, x, x);
  });
  for (int i = 0; i < 3; ++i) stream.replay(graph);
  // The assembler takes a second over that.
  const char* delay = std::getenv("EXIT_AFTER_MS");
  std::this_thread::sleep_for(std::chrono::milliseconds(delay != nullptr ? std::stoi(delay) : 0));
  fs::remove_all(*this / "");
  std::exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace kerndock::test
