#include "core/visits.hpp"

#include <algorithm>

#include "backend/backends.hpp"
#include "base/fail.hpp"

namespace kerndock {

const std::shared_ptr<StreamState>& Visits::stream_for(const std::shared_ptr<Context>& context,
                                                       void* native, int gpu) {
  const auto known = std::find_if(visited_.begin(), visited_.end(), [&](const Visited& some) {
    return some.native == native && some.gpu == gpu;
  });
  if (known != visited_.end() && known->identity == known->streams->identify(native)) [[likely]] {
    std::rotate(visited_.begin(), known, known + 1);
    return visited_.front().stream;
  }
  if (known != visited_.end()) visited_.erase(known);
  if (visited_.size() == most_kept) visited_.pop_back();

  if (gpu < 0) fail(Code::bad_argument, "dispatch_on: the GPU's number is {}", gpu);
  const std::shared_ptr<memory::Pool>& pool = context->devices.get(backend::device_with(gpu));
  backend::NativeStreams& streams = backend::native_streams_of(pool->device());
  auto stream = std::make_shared<StreamState>(
      context, pool, streams.adopt(native, backend::NativeStreams::Users::this_thread),
      StreamState::Owner::visited);
  const Visited visited{gpu, &streams, native, streams.identify(native), std::move(stream)};
  return visited_.insert(visited_.begin(), visited)->stream;
}

}  // namespace kerndock
