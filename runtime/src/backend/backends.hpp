#pragma once

// The table of back ends, and the names of their devices.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device.hpp"
#include "base/log.hpp"

namespace kerndock::backend {

/// In the order that `auto` tries them. The last is the host's own, which is always there.
std::span<const Backend* const> backends();

/// Throws unless `open_device` could take it.
void check_device_name(std::string_view name);

/// Opens `auto`, `local-rank`, or a back end's `NAME` or `NAME:N`.
std::unique_ptr<Device> open_device(std::string_view name, const Log& log);

/// Every device, in the table's order.
std::vector<std::string> list_devices();

/// The device that has that memory, as `DeviceInfo::gpu` says it.
std::string device_with(std::int32_t gpu);

/// Whether code can be compiled for it: `cpu`, `sm_90` and so on.
bool is_target(std::string_view name);
/// A device that isn't there, to compile for. `target` is as `DeviceInfo::target` spells it.
DeviceInfo device_for(std::string_view target);

/// The device's. Refuses another library's stream where it has none.
NativeStreams& native_streams_of(Device& device);

}  // namespace kerndock::backend
