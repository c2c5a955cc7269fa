#pragma once

// One run of a case, with each buffer between guards and what is unwritten poisoned.

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "core/stream_state.hpp"
#include "tools/check/case.hpp"
#include "tools/check/outcome.hpp"
#include "tools/check/plan.hpp"

namespace kerndock::tools::check {

/// It is for a child process. What it is given must outlive it.
class GuardedRun {
 public:
  /// `kernel` is the context's, and takes the case's call. Throws if the device refuses that.
  GuardedRun(const Case& subject, const Plan& plan, registry::KernelEntry& kernel,
             const std::shared_ptr<Context>& context);

  /// It ends the process if the kernel takes over `seconds`.
  Outcome perform(unsigned seconds);
  /// For `Child::on_crash`.
  [[nodiscard]] Fault explain_crash(const char* cause, const void* address) const;

 private:
  backend::Queue& queue() { return stream_.timeline().queue(); }
  [[nodiscard]] Fault explain_failure(std::string_view message) const;
  std::byte* upload(const Guarded& memory);
  void place(const schema::Parameter& buffer);
  [[nodiscard]] std::vector<const Guarded*> all_memories() const;
  [[nodiscard]] Outcome inspect() const;

  const Case& case_;
  const Plan& plan_;
  const bool on_cpu_;
  Conductor conductor_;
  StreamState stream_;
  std::shared_ptr<memory::Instance> instance_ = std::make_shared<memory::Instance>();
  command::CallTree command_;
  std::deque<Guarded> memories_;
  std::map<std::uint16_t, std::size_t> memory_of_;  ///< By parameter.
};

}  // namespace kerndock::tools::check
