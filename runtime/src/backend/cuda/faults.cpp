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
  std::vector<std::string> left_behind;  ///< By the last queue to go while it had work.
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

InFlight::InFlight(int ordinal) : ordinal_(ordinal) {
  const std::lock_guard lock(records().mutex);
  records().gpus[ordinal_].queues.push_back(this);
}

InFlight::~InFlight() {
  const std::lock_guard lock(records().mutex);
  GpuRecord& gpu = records().gpus[ordinal_];
  std::erase(gpu.queues, this);
  if (count_ != 0) gpu.left_behind = names();
}

std::vector<std::string> InFlight::names() const {
  const std::size_t count = count_.load(std::memory_order_acquire);
  std::vector<std::string> names;
  if (count > names_.size()) names.emplace_back("earlier ones");
  for (std::size_t i = count - std::min(count, names_.size()); i < count; ++i) {
    names.emplace_back(names_[i % names_.size()].load(std::memory_order_relaxed));
  }
  return names;
}

std::string describe_fault(int ordinal, const std::string& cause) {
  const std::lock_guard lock(records().mutex);
  GpuRecord& gpu = records().gpus[ordinal];
  if (!gpu.fault.empty()) return gpu.fault;

  std::vector<std::string> suspects;
  const auto suspect = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (std::count(suspects.begin(), suspects.end(), name) == 0) suspects.push_back(name);
    }
  };
  suspect(gpu.left_behind);
  for (const InFlight* queue : gpu.queues) suspect(queue->names());
  gpu.fault = text(
      "a kernel crashed on cuda:{} with {}. In flight: {}. The process must restart to "
      "use this GPU again",
      ordinal, cause, suspects.empty() ? "none of Kerndock's" : join(suspects, ", "));
  return gpu.fault;
}

}  // namespace kerndock::backend::cuda
