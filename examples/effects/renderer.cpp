#include "renderer.hpp"

#include <iostream>
#include <stdexcept>
#include <utility>

#include "png_file.hpp"

using kerndock::Argument;

namespace {

/// Whether an isolated filter has failed, or been set aside for that, so that the rest can go on.
bool is_survivable(const kerndock::Error& error, const kerndock::Runtime& runtime) {
  using enum kerndock::Code;
  const kerndock::Code code = error.code();
  // A trusted filter has the last two codes as well.
  return code == timed_out || code == data_lost ||
         ((code == kernel_failed || code == bad_plugin) && runtime.health().restarts != 0);
}

}  // namespace

Renderer::Renderer(const kerndock::Runtime& runtime, const kerndock::Kernel& chain,
                   Settings settings)
    : runtime_(runtime),
      chain_(chain.instance()),
      settings_(std::move(settings)),
      upload_(runtime.stream()),
      compute_(runtime.stream()),
      download_(runtime.stream()) {}

// Pinning is slow, so a slot keeps its memory for as long as the frames keep their size.
void Renderer::Frame::resize(kerndock::Stream& stream, const kerndock::Shape& shape) {
  if (device.shape() == shape) return;
  device = stream.allocate<std::uint8_t>(shape);
  host = stream.allocate_pinned<std::uint8_t>(device.size());
}

std::vector<Argument> Renderer::arguments(std::vector<Argument> buffers) const {
  for (const auto& [name, value] : settings_) {
    buffers.push_back(Argument::scalar(kerndock::type_of<double>, &value));
    buffers.back().name = name;
  }
  return buffers;
}

kerndock::Shape Renderer::shape_of_output(const Frame& in) {
  const std::vector<kerndock::OutputInfo> outputs =
      compute_.outputs_list(chain_, {}, arguments({Argument::device(in.device)}));
  if (outputs.size() != 1 || outputs[0].type != kerndock::type_named("u8x4") ||
      outputs[0].shape.size() != 2) {
    throw std::runtime_error(chain_.name() + " must write one image of u8x4");
  }
  return {outputs[0].shape[0], outputs[0].shape[1], 4};
}

void Renderer::wait_for(const Slot& slot) const try {
  if (slot.written) slot.written->synchronize();
} catch (const kerndock::Error& error) {
  // The frame's callback has written it unfiltered, if the rest can go on.
  if (!is_survivable(error, runtime_)) throw;
}

void Renderer::finish() {
  for (const Slot& slot : slots_) wait_for(slot);
  download_.synchronize();
}

void Renderer::add(const std::filesystem::path& source, const std::filesystem::path& target) {
  Slot& slot = slots_.at(added_++ % slots_.size());
  wait_for(slot);

  read_png(source, [&](const kerndock::Shape& shape) {
    slot.in.resize(upload_, shape);
    return slot.in.host.data();
  });
  const kerndock::Shape shape = shape_of_output(slot.in);
  slot.out.resize(compute_, shape);

  const auto write_unfiltered = [target, in = slot.in,
                                 runtime = runtime_](const kerndock::Error& error) {
    if (!is_survivable(error, runtime)) throw error;
    std::cerr << target.filename().string() + " is unfiltered: " + error.what() + '\n';
    write_png(target, in.device.shape(), in.host.data());
  };
  const auto write = [target, shape, pixels = slot.out.host] {
    write_png(target, shape, pixels.data());
  };
  const std::vector<Argument> buffers =
      arguments({Argument::device(slot.in.device), Argument::device(slot.out.device)});
  try {
    upload_.copy(slot.in.host.buffer(), slot.in.device);
    compute_.dispatch_list(chain_, {}, buffers);
    download_.copy(slot.out.device, slot.out.host.buffer());
    download_.then(write, write_unfiltered);
    slot.written = download_.event();
  } catch (const kerndock::Error& error) {
    upload_.synchronize();
    write_unfiltered(error);
  }
}
