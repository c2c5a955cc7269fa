#include "backend/cpu/cpu_sharing.hpp"

#include "base/shared_memory.hpp"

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

  Descriptor create(std::size_t bytes, Side /*side*/) override { return make_shared_memory(bytes); }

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

}  // namespace kerndock::backend
