// Frames that are uploaded, worked on and downloaded on three streams, with the runtime finding the
// order, beside the same by raw driver calls with events placed by hand.

#include <cmath>

#include "bench/calls/scramble.hpp"
#include "bench/measure.hpp"
#include "bench/raw_calls.hpp"

namespace kerndock::bench {
namespace {

constexpr int pixels = 3840 * 2160;
constexpr std::size_t frame_bytes = pixels * sizeof(unsigned);
constexpr int frames = 24;
constexpr int in_flight = 3;
constexpr int stages = 4;
/// One more than are in flight, so that a slot never holds the same picture twice running.
constexpr int pictures = in_flight + 1;
/// The distance between the pixels that are checked.
constexpr int checked_every = 4099;

using Frame = Buffer<unsigned>;

/// The device's memory for the frames in flight.
struct Slots {
  std::array<Frame, in_flight> in;
  std::array<Frame, in_flight> out;
};

/// One for each slot.
class RawEvents {
 public:
  RawEvents() {
    for (CUevent& event : events_) check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  }
  RawEvents(const RawEvents&) = delete;
  RawEvents& operator=(const RawEvents&) = delete;
  ~RawEvents() {
    for (CUevent event : events_) cuEventDestroy(event);
  }

  void record(int frame, CUstream stream) const {
    check(cuEventRecord(events_[frame % in_flight], stream));
  }
  /// For the last that was recorded in that frame's slot, if any.
  void wait(int frame, CUstream stream) const {
    check(cuStreamWaitEvent(stream, events_[frame % in_flight], 0));
  }

 private:
  std::array<CUevent, in_flight> events_{};
};

CUstream native_of(const Stream& stream) { return static_cast<CUstream>(stream.native()); }
CUdeviceptr device_address(const Frame& frame) {
  return reinterpret_cast<CUdeviceptr>(frame.data());
}
unsigned salt_of(int frame, int stage) { return frame * stages + stage; }

/// Queues the upload of a frame, the work on the one before, and the download of the one before
/// that.
template <class Upload, class Compute, class Download>
void staggered(const Upload& upload, const Compute& compute, const Download& download) {
  for (int step = 0; step < frames + 2; ++step) {
    if (step < frames) upload(step);
    if (step >= 1 && step <= frames) compute(step - 1);
    if (step >= 2) download(step - 2);
  }
}

class Pipeline {
 public:
  Pipeline(const Runtime& runtime, const RawModule& module)
      : up_(runtime.stream()),
        work_(runtime.stream()),
        down_(runtime.stream()),
        kernel_(runtime.kernel("scramble")),
        function_(module.function("scramble")) {
    std::minstd_rand random;
    for (PinnedBuffer<unsigned>& source : sources_) {
      source = up_.allocate_pinned<unsigned>(pixels);
      for (unsigned& pixel : source) pixel = random();
    }
    for (PinnedBuffer<unsigned>& result : results_) {
      result = down_.allocate_pinned<unsigned>(pixels);
    }
    for (Frame& frame : between_) frame = work_.allocate<unsigned>(pixels);
    const Frame all_in = up_.allocate<unsigned>(in_flight * pixels);
    const Frame all_out = work_.allocate<unsigned>(in_flight * pixels);
    for (int slot = 0; slot < in_flight; ++slot) {
      apart_.in[slot] = up_.allocate<unsigned>(pixels);
      apart_.out[slot] = work_.allocate<unsigned>(pixels);
      sliced_.in[slot] = all_in.slice(slot * pixels, pixels);
      sliced_.out[slot] = all_out.slice(slot * pixels, pixels);
    }
    synchronize();
    balance();
    for (int frame = 0; frame < frames; ++frame) {
      for (int i = 0; i < pixels; i += checked_every) {
        unsigned pixel = sources_[frame % pictures][i];
        for (int stage = 0; stage < stages; ++stage) {
          pixel = scrambled(pixel, salt_of(frame, stage), rounds_);
        }
        expected_.push_back(pixel);
      }
    }
  }

  void report() {
    compare("Upload, four kernels and download, for each 4K frame with three in flight", "ms", 31,
            {{"raw driver calls, with events placed by hand",
              [&] { return checked([&] { by_hand(); }); }},
             {"three streams, and no events", [&] { return checked([&] { by_runtime(apart_); }); }},
             {"the same, on slices of one allocation",
              [&] { return checked([&] { by_runtime(sliced_); }); }}});
    std::printf("  alone, an upload takes %.3f ms, the kernels %.3f and a download %.3f\n",
                alone([&] { raw_upload(0); }), alone([&] { raw_compute(0); }),
                alone([&] { raw_download(0); }));
  }

 private:
  void by_runtime(const Slots& slots) {
    staggered(
        [&](int frame) {
          up_.copy(sources_[frame % pictures].buffer(), slots.in[frame % in_flight]);
        },
        [&](int frame) {
          for (int stage = 0; stage < stages; ++stage) {
            work_.dispatch(kernel_, input(slots, frame, stage), output(slots, frame, stage),
                           salt_of(frame, stage), rounds_);
          }
        },
        [&](int frame) { down_.copy(slots.out[frame % in_flight], results_[frame].buffer()); });
  }

  void by_hand() {
    staggered(
        [&](int frame) {
          computed_.wait(frame, native_of(up_));
          raw_upload(frame);
          uploaded_.record(frame, native_of(up_));
        },
        [&](int frame) {
          uploaded_.wait(frame, native_of(work_));
          downloaded_.wait(frame, native_of(work_));
          raw_compute(frame);
          computed_.record(frame, native_of(work_));
        },
        [&](int frame) {
          computed_.wait(frame, native_of(down_));
          raw_download(frame);
          downloaded_.record(frame, native_of(down_));
        });
  }

  void raw_upload(int frame) {
    check(cuMemcpyHtoDAsync(device_address(apart_.in[frame % in_flight]),
                            sources_[frame % pictures].data(), frame_bytes, native_of(up_)));
  }

  void raw_compute(int frame) {
    for (int stage = 0; stage < stages; ++stage) {
      launch(native_of(work_), function_, covering(pixels), input(apart_, frame, stage).data(),
             output(apart_, frame, stage).data(), salt_of(frame, stage), rounds_, pixels);
    }
  }

  void raw_download(int frame) {
    check(cuMemcpyDtoHAsync(results_[frame].data(), device_address(apart_.out[frame % in_flight]),
                            frame_bytes, native_of(down_)));
  }

  [[nodiscard]] const Frame& input(const Slots& slots, int frame, int stage) const {
    return stage == 0 ? slots.in[frame % in_flight] : between_[(stage - 1) % 2];
  }
  [[nodiscard]] const Frame& output(const Slots& slots, int frame, int stage) const {
    return stage == stages - 1 ? slots.out[frame % in_flight] : between_[stage % 2];
  }

  void synchronize() {
    for (Stream* stream : {&up_, &work_, &down_}) stream->synchronize();
  }

  template <class Work>
  double milliseconds(const Work& work) {
    return microseconds([&] {
             work();
             synchronize();
           }) /
           1000;
  }

  template <class Work>
  double alone(const Work& work) {
    std::vector<double> samples(9);
    for (double& sample : samples) sample = milliseconds(work);
    return median(samples);
  }

  /// Has the kernels take about as long as an upload, since then a needless wait costs the most.
  void balance() {
    const double upload = alone([&] { raw_upload(0); });
    for (int attempt = 0; attempt < 4; ++attempt) {
      const double wanted = rounds_ * upload / alone([&] { raw_compute(0); });
      rounds_ = static_cast<int>(std::clamp(std::round(wanted), 1.0, 2000.0));
    }
  }

  /// The time for each frame. Throws if any came back wrong.
  template <class Work>
  double checked(const Work& work) {
    const double time = milliseconds(work);
    auto expected = expected_.begin();
    for (const PinnedBuffer<unsigned>& result : results_) {
      for (int i = 0; i < pixels; i += checked_every) {
        if (result[i] != *expected++) throw std::runtime_error("a frame came back wrong");
        result[i] = ~result[i];  // So that the next run has to write it again.
      }
    }
    return time / frames;
  }

  Stream up_;
  Stream work_;
  Stream down_;
  Kernel kernel_;
  CUfunction function_;
  int rounds_ = 64;
  std::array<PinnedBuffer<unsigned>, pictures> sources_;
  std::array<PinnedBuffer<unsigned>, frames> results_;
  std::vector<unsigned> expected_;
  std::array<Frame, 2> between_;  ///< Between one kernel and the next.
  Slots apart_;
  Slots sliced_;
  RawEvents uploaded_;
  RawEvents computed_;
  RawEvents downloaded_;
};

}  // namespace
}  // namespace kerndock::bench

int main() {
  using namespace kerndock::bench;
  const kerndock::Runtime runtime({.device = "cuda", .plugin_paths = {KERNDOCK_CALLS_PLUGIN}});
  enter_context();
  const RawModule module;
  Pipeline(runtime, module).report();
}
