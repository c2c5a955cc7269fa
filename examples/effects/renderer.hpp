#pragma once

// Running a chain of filters over frames, so that reading, transfers, kernels and writing overlap.

#include <array>
#include <cstdint>
#include <filesystem>
#include <kerndock/kerndock.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// Values for the chain's scalars, by name.
using Settings = std::map<std::string, double>;

class Renderer {
 public:
  /// It takes an instance of `chain`, so that its filters' state is this renderer's alone.
  Renderer(const kerndock::Runtime& runtime, const kerndock::Kernel& chain, Settings settings);

  /// Reads the next frame, and queues the rest. An earlier frame's failure may come out here. One
  /// that an isolated filter fails on, or that is lost with that, is written as it came.
  void add(const std::filesystem::path& source, const std::filesystem::path& target);
  /// Waits until every frame is written.
  void finish();

 private:
  /// One frame's pixels, on the host and on the device.
  struct Frame {
    kerndock::PinnedBuffer<std::uint8_t> host;
    kerndock::Buffer<std::uint8_t> device;

    void resize(kerndock::Stream& stream, const kerndock::Shape& shape);
  };
  /// What one frame uses while it is under way.
  struct Slot {
    Frame in;
    Frame out;
    std::optional<kerndock::Event> written;
  };

  void wait_for(const Slot& slot) const;

  /// `buffers`, and then the settings.
  [[nodiscard]] std::vector<kerndock::Argument> arguments(
      std::vector<kerndock::Argument> buffers) const;
  [[nodiscard]] kerndock::Shape shape_of_output(const Frame& in);

  kerndock::Runtime runtime_;
  kerndock::Kernel chain_;
  Settings settings_;
  std::array<Slot, 3> slots_;
  std::size_t added_ = 0;
  kerndock::Stream upload_;
  kerndock::Stream compute_;
  kerndock::Stream download_;
};
