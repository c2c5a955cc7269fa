#include "backend/cpu/cpu_sharing.hpp"

#include "base/fail.hpp"
#include "base/shared_memory.hpp"
#include "base/system.hpp"

namespace kerndock::backend {
namespace {

/// A queue's work is done by the time that it has been given.
class CpuBeacon final : public Beacon {
 public:
  explicit CpuBeacon(std::atomic<std::uint64_t>& word) : word_(word) {}

  void signal(Queue& /*queue*/, std::uint64_t value) override { word_ = value; }

 private:
  std::atomic<std::uint64_t>& word_;
};

class CpuSharing final : public Sharing {
 public:
  [[nodiscard]] bool is_hosts(Side /*side*/) const override { return true; }
  [[nodiscard]] std::string identity() const override { return "cpu"; }

  Descriptor create(std::size_t bytes, Side /*side*/) override {
    // Linux refuses no size of such memory by itself.
    if (!host_has_room_for(bytes) || bytes > host_memory().total) refuse_host_memory(bytes);
    return make_shared_memory(bytes);
  }

  std::shared_ptr<void> map(const Descriptor& memory, std::span<std::byte> place,
                            Side /*side*/) override {
    return map_shared_memory(memory, place.size(), place.data());
  }

  std::unique_ptr<Beacon> make_beacon(std::atomic<std::uint64_t>& word) override {
    return std::make_unique<CpuBeacon>(word);
  }
};

}  // namespace

std::unique_ptr<Sharing> make_cpu_sharing() { return std::make_unique<CpuSharing>(); }

bool host_has_room_for(std::size_t bytes) {
  constexpr std::size_t worth_asking = std::size_t{16} << 20;
  return bytes < worth_asking || bytes <= host_memory().obtainable;
}

void refuse_host_memory(std::size_t bytes) {
  const HostMemory host = host_memory();
  fail(Code::out_of_memory, "cpu has no room for {} bytes: {} of its {} are free", bytes, host.free,
       host.total);
}

}  // namespace kerndock::backend
