#include "backend/cuda/faults.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "base/text.hpp"

namespace kerndock::backend::cuda {
namespace {

struct GpuRecord {
  std::vector<const InFlight*> queues;
  /// By the last queue to go while it had work. One that followed it may yet see that finish.
  std::vector<InFlight::Launched> left_behind;
  std::shared_ptr<QueueProgress> its_progress;
  std::string fault;
};

/// Every runtime in the process shares a GPU's primary context, and so its fate.
struct Records {
  std::mutex mutex;
  std::map<int, GpuRecord> gpus;
  std::set<std::string> names;
};

Records& records() {
  // Never destroyed: a static Runtime may outlive any static of ours.
  static Records& kept = *std::make_unique<Records>().release();
  return kept;
}

}  // namespace

bool is_fault(CUresult result) {
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_ECC_UNCORRECTABLE: return true;
    default: return false;
  }
}

const char* lasting_name(const std::string& name) {
  const std::lock_guard lock(records().mutex);
  return records().names.insert(name).first->c_str();
}

InFlight::InFlight(int ordinal, std::shared_ptr<QueueProgress> progress, bool is_visit)
    : progress_(std::move(progress)), ordinal_(ordinal), is_visit_(is_visit) {
  const std::lock_guard lock(records().mutex);
  records().gpus[ordinal_].queues.push_back(this);
}

InFlight::~InFlight() {
  std::vector<Launched> left = unfinished();
  const std::lock_guard lock(records().mutex);
  GpuRecord& gpu = records().gpus[ordinal_];
  std::erase(gpu.queues, this);
  if (left.empty()) return;
  gpu.left_behind = std::move(left);
  gpu.its_progress = progress_;
}

std::vector<InFlight::Launched> InFlight::unfinished() const {
  const std::size_t count = count_.load(std::memory_order_acquire);
  const std::size_t oldest = count - std::min(count, entries_.size());
  std::vector<Launched> launched;
  for (std::size_t i = oldest; i < count; ++i) {
    const Entry& entry = entries_[i % entries_.size()];
    if (progress_->has_finished(entry.tick)) continue;
    if (i == oldest && i != 0) launched.push_back({"earlier ones", entry.tick, is_visit_});
    launched.push_back({entry.name, entry.tick, is_visit_});
  }
  return launched;
}

std::string describe_fault(int ordinal, const std::string& cause) {
  const std::lock_guard lock(records().mutex);
  GpuRecord& gpu = records().gpus[ordinal];
  if (!gpu.fault.empty()) return gpu.fault;

  std::vector<std::string> suspects;
  std::vector<std::string> unseen;
  const auto add = [&](const InFlight::Launched& launched) {
    std::vector<std::string>& list = launched.is_visit ? unseen : suspects;
    if (std::count(list.begin(), list.end(), launched.name) == 0) list.emplace_back(launched.name);
  };
  for (const InFlight::Launched& launched : gpu.left_behind) {
    if (!gpu.its_progress->has_finished(launched.tick)) add(launched);
  }
  for (const InFlight* queue : gpu.queues) std::ranges::for_each(queue->unfinished(), add);

  std::string blame = suspects.empty() ? "none of Kerndock's" : join(suspects, ", ");
  if (!unseen.empty()) {
    blame +=
        text(". Not counting what was given to other libraries' streams, and may be long done: {}",
             join(unseen, ", "));
  }
  gpu.fault = text(
      "a kernel crashed on cuda:{} with {}. In flight: {}. The process must restart to "
      "use this GPU again",
      ordinal, cause, blame);
  return gpu.fault;
}

}  // namespace kerndock::backend::cuda
