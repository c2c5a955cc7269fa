#pragma once

// A runtime's graph compiler, which plans graphs now or in the background.

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "graph/compiler/background.hpp"
#include "graph/compiler/plan.hpp"
#include "kerndock/config.hpp"

namespace kerndock::graph {

/// A copy of a graph's work, to be planned. It needs nothing more of the graph.
struct Job : BackgroundTask {
  Job(backend::Device& on, std::uint64_t split, std::uint64_t change)
      : device(on), of_split(split), of_change(change) {}

  backend::Device& device;
  // The graph's own counts, which tell it what has happened since.
  std::uint64_t of_split;
  std::uint64_t of_change;
  std::set<std::shared_ptr<const void>> plugins;  ///< Those that the operations refer to.
  std::map<std::size_t, Plan> plans;              ///< By part.
  std::string failure;                            ///< If there is one, the plans mean nothing.
  /// From the background, where the host's log must not be called.
  std::vector<LogDiversion::Message> messages;
  std::atomic<bool> is_done{false};
};

/// Any thread may use it. Its end waits for the assembler, if that is at work for it.
class Compiler {
 public:
  /// These must outlive it.
  Compiler(const Config& config, const compile::Cache& cache, const Log& log);
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  ~Compiler();

  [[nodiscard]] const Log& log() const { return log_; }
  /// Why no graph on that device is compiled. Empty if they are.
  [[nodiscard]] std::string why_off(const backend::DeviceInfo& device) const;

  /// Throws only if it is interrupted.
  void run(Job& job);
  void start(const std::shared_ptr<Job>& job);

 private:
  const Config& config_;
  const Log& log_;
  CodeStore store_;
  std::atomic<bool> has_started_any_{false};
};

}  // namespace kerndock::graph
