#pragma once

// Running one case many times over with other inputs, at full speed and unguarded.

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "core/stream_state.hpp"
#include "tools/check/case.hpp"

namespace kerndock::tools::check {

/// `plugin` is that of the case's kernel.
void write_globals(const Case& subject, registry::LoadedPlugin& plugin, StreamState& stream);

/// It is for a child process, which it ends if a run takes over `seconds`. Arrays have no gaps,
/// whatever their buffers' strides.
class Rerun {
 public:
  Rerun(const Case& subject, const std::shared_ptr<Context>& context, unsigned seconds);
  Rerun(const Rerun&) = delete;
  Rerun& operator=(const Rerun&) = delete;
  ~Rerun();

  [[nodiscard]] const Case& subject() const { return case_; }
  [[nodiscard]] const bind::Call& call() const { return command_.root().call(); }
  /// Null unless the call has a buffer of that name.
  [[nodiscard]] const schema::Parameter* find(std::string_view name) const;

  /// Converts the values to the buffer's type.
  void set(const schema::Parameter& buffer, Array values);
  [[nodiscard]] Array get(const schema::Parameter& buffer) const;
  /// The case, with the inputs that have been set.
  [[nodiscard]] Case as_set() const;

  void run();

 private:
  struct Memory {
    std::string bytes;  ///< The host's copy.
    /// Where each element starts, in order. Empty if they have no gaps.
    std::vector<std::size_t> offsets{};
    void* allocation = nullptr;
    void* address = nullptr;
    bool is_sent = false;
  };

  backend::Queue& queue() { return stream_.timeline().queue(); }

  const Case& case_;
  unsigned seconds_;
  StreamState stream_;
  std::shared_ptr<memory::Instance> instance_ = std::make_shared<memory::Instance>();
  command::CallTree command_;
  std::map<std::uint16_t, Memory> memories_;  ///< By parameter.
};

}  // namespace kerndock::tools::check
