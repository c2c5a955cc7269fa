#pragma once

// A global of a module's, wherever that is loaded.

#include <cstddef>
#include <span>
#include <string_view>

#include "backend/queue.hpp"
#include "base/interface.hpp"

namespace kerndock::backend {

/// Its module must outlive it. Any thread may use it.
class Global : public Interface {
 public:
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// These two are as a queue's `upload` and `download`, of all of it.
  virtual void write(Queue& queue, std::string_view bytes) = 0;
  virtual void read(Queue& queue, void* target) = 0;
};

/// One that is in the device's memory, where this process can reach it.
class GlobalInMemory final : public Global {
 public:
  explicit GlobalInMemory(std::span<std::byte> memory) : memory_(memory) {}

  [[nodiscard]] std::size_t size() const override { return memory_.size(); }
  void write(Queue& queue, std::string_view bytes) override {
    queue.upload(memory_.data(), bytes.data(), memory_.size());
  }
  void read(Queue& queue, void* target) override {
    queue.download(target, memory_.data(), memory_.size());
  }

 private:
  std::span<std::byte> memory_;
};

}  // namespace kerndock::backend
