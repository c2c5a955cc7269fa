#pragma once

// A plugin's code, as the host sees it while a worker has it. All of it is loaded again, as it is
// needed, in each new process.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/module.hpp"
#include "backend/worker/worker.hpp"

namespace kerndock::backend::worker {

/// One version of a plugin in a worker. The caller has the worker's turn.
class RemotePlugin {
 public:
  explicit RemotePlugin(std::shared_ptr<Worker> worker) : worker_(std::move(worker)) {}

  [[nodiscard]] Worker& worker() const { return *worker_; }

  /// Has it open those that are `unopened`, unless it has.
  void open(std::span<const image::Image> images);
  /// As a device's `load`, of what the images have of `sources`; or else, of their host functions.
  /// Its functions are `IsolatedFunction`s.
  std::unique_ptr<Module> load(std::span<const image::Image> images,
                               const std::vector<std::string>& sources, bool is_host_code);

  class Library;

 private:
  std::shared_ptr<Library> library_of(const image::Image& unopened);

  std::shared_ptr<Worker> worker_;
  std::vector<std::shared_ptr<Library>> libraries_;
};

/// Something that a worker may have, under a number of the host's choosing.
class Kept {
 public:
  explicit Kept(std::shared_ptr<Worker> keeper) : worker(std::move(keeper)) {}
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() { worker->drop(id); }

  const std::shared_ptr<Worker> worker;
  const Id id = next_serial();

  /// Whether `process` is yet to be sent it.
  [[nodiscard]] bool is_new_to(const Process& process) const { return process.serial != sent_to_; }
  void note_sent_to(const Process& process) const { sent_to_ = process.serial; }

 private:
  mutable std::uint64_t sent_to_ = 0;
};

}  // namespace kerndock::backend::worker
