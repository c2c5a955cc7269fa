#pragma once

// A dispatch by an isolated host function, on its way from the worker to the host.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/worker/protocol.hpp"
#include "command/abi_values.hpp"

namespace kerndock::command {

/// In the worker. What is in its host memory travels with the message, and back.
class SentCall {
 public:
  /// `arguments` must outlive it.
  SentCall(std::string_view kernel, const Launch& launch, std::span<const Argument> arguments);

  [[nodiscard]] const backend::worker::news::Dispatch& message() const { return message_; }
  /// Puts the results where they belong.
  void deliver(std::string_view host_memory) const;

 private:
  void pack_host_memory();

  std::span<const Argument> arguments_;
  backend::worker::news::Dispatch message_;
};

/// In the host. No argument of it leads outside itself, but for addresses of the device's.
class ReceivedCall {
 public:
  /// Throws if the message makes no sense.
  explicit ReceivedCall(std::string_view message);

  [[nodiscard]] const std::string& kernel() const { return message_.kernel; }
  [[nodiscard]] const Launch& launch() const { return message_.launch; }
  [[nodiscard]] std::span<const Argument> arguments() const { return arguments_.list(); }
  [[nodiscard]] std::string_view host_memory() const { return message_.host_memory; }

 private:
  Argument convert(const backend::worker::news::Value& value, Layout& layout);

  backend::worker::news::Dispatch message_;
  AbiArguments arguments_;
};

}  // namespace kerndock::command
