#include "backend/cpu/share.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "base/interruption.hpp"
#include "base/system.hpp"

namespace kerndock::backend {
namespace {

Code code_of(std::int32_t status) {
  if (status == KERNDOCK_CPU_BAD_LAUNCH) return Code::bad_launch;
  return status == KERNDOCK_CPU_UNSUPPORTED ? Code::unsupported : Code::kernel_failed;
}

/// A breakpoint finds only one of the copies that vectorising makes of a line.
std::uint64_t processor_flags() {
  static const bool may_vectorise = has_x86_64_v3() && !is_being_debugged();
  return may_vectorise ? std::uint64_t{KERNDOCK_CPU_X86_64_V3} : 0;
}

std::string spell_wait(const kerndock_cpu_wait& wait) {
  return wait.kind == KERNDOCK_WAIT_LANES ? text("{} with the mask 0x{:08x}", wait.name, wait.key)
                                          : wait.name;
}

}  // namespace

std::string spell_index(std::uint64_t number, std::span<const std::uint32_t, 3> size) {
  return text("({}, {}, {})", number % size[0], number / size[0] % size[1],
              number / size[0] / size[1]);
}

Share::Share(const KernelLaunch& launch, std::byte* shared_memory, StackPool& stacks,
             Watcher* watcher)
    : kerndock_cpu_launch{.size = sizeof(kerndock_cpu_launch),
                          .grid = {},
                          .block = {},
                          .shared_bytes = launch.geometry.shared,
                          .arguments = launch.slots,
                          .fail = on_fail,
                          .flags = processor_flags(),
                          .shared = shared_memory + launch.function.limits.static_shared,
                          .barrier = on_barrier,
                          .wait = on_wait,
                          .finish_block = on_finish_block,
                          .note = on_note,
                          .static_shared = shared_memory,
                          .line = watcher != nullptr ? &watcher->line : nullptr,
                          .textures = launch.textures.data(),
                          .texture_count = launch.textures.size()},
      kernel_name_(launch.function.name),
      stacks_(stacks),
      watcher_(watcher) {
  std::copy_n(launch.geometry.grid.begin(), 3, std::begin(grid));
  std::copy_n(launch.geometry.block.begin(), 3, std::begin(block));
  if (watcher != nullptr) {
    flags |= KERNDOCK_CPU_WATCHED | (watcher->traces() ? KERNDOCK_CPU_TRACED : 0);
    shared = watcher->begin_launch(*this);
  }
}

void Share::run_blocks(kerndock_cpu_kernel& kernel, std::uint64_t first, std::uint64_t count) {
  const DefaultFloatMode mode;
  const std::int32_t status = kernel(this, first, count);
  if (status == KERNDOCK_CPU_DONE) return;
  if (scheduler_ && scheduler_->deadlock()) failure_ = describe(*scheduler_->deadlock());
  kerndock::fail(code_of(status), "{}: {}", kernel_name_,
                 failure_.empty() ? "it failed, and gave no reason" : failure_);
}

void Share::run_blocks_until_interrupted(kerndock_cpu_kernel& kernel, std::uint64_t first,
                                         std::uint64_t count) {
  using Clock = std::chrono::steady_clock;
  // As many at a time as take a few milliseconds.
  Clock::time_point start = Clock::now();
  for (std::uint64_t done = 0, stride = 1; done < count;) {
    check_interruption_if_due(start);
    run_blocks(kernel, first + done, std::min(stride, count - done));
    done += stride;
    if (done >= count) break;
    const Clock::time_point end = Clock::now();
    const bool was_quick = end - std::exchange(start, end) < interruption_period / 16;
    stride = was_quick ? 4 * stride : (stride + 1) / 2;
  }
}

std::string Share::describe(const Scheduler::Deadlock& deadlock) const {
  if (deadlock.stuck.kind == KERNDOCK_WAIT_BARRIER) {
    return text(
        "block {}, thread {}: its barrier {} can never complete, because too few warps come to it",
        spell_index(deadlock.stuck.block, grid), spell_index(deadlock.stuck.thread, block),
        deadlock.stuck.key % Scheduler::numbered_barriers);
  }
  return text("block {}, thread {}: its {} can never complete, because thread {} is waiting at {}",
              spell_index(deadlock.stuck.block, grid), spell_index(deadlock.stuck.thread, block),
              spell_wait(deadlock.stuck), spell_index(deadlock.other, block),
              deadlock.others_wait ? spell_wait(*deadlock.others_wait) : "__syncthreads");
}

Share& Share::self(const kerndock_cpu_launch* launch) {
  return *static_cast<Share*>(const_cast<kerndock_cpu_launch*>(launch));
}

bool Share::make_scheduler() noexcept {
  const std::uint32_t threads = block[0] * block[1] * block[2];
  try {
    scheduler_.emplace(threads, stacks_.borrow(threads), watcher_);
  } catch (const std::exception& error) {
    failure_ = text("can't make stacks for its {} threads: {}", threads, error.what());
  }
  return scheduler_.has_value();
}

void Share::on_fail(const kerndock_cpu_launch* launch, const char* message) noexcept {
  Share& share = self(launch);
  share.failure_ = message;
  if (share.scheduler_) share.scheduler_->abandon();
}

std::int32_t Share::on_barrier(const kerndock_cpu_launch* launch, kerndock_cpu_thread* run,
                               std::uint32_t thread, std::uint32_t vote) noexcept {
  Share& share = self(launch);
  return share.scheduler_ ? share.scheduler_->barrier(run, thread, vote)
                          : share.first_barrier(run, thread, vote);
}

std::int32_t Share::first_barrier(kerndock_cpu_thread* run, std::uint32_t thread,
                                  std::uint32_t vote) noexcept {
  return make_scheduler() ? scheduler_->barrier(run, thread, vote) : -1;
}

std::int32_t Share::on_wait(const kerndock_cpu_launch* launch, kerndock_cpu_thread* run,
                            kerndock_cpu_wait* wait) noexcept {
  Share& share = self(launch);
  return share.has_scheduler() ? share.scheduler_->wait(run, *wait) : -1;
}

std::int32_t Share::on_finish_block(const kerndock_cpu_launch* launch,
                                    kerndock_cpu_thread* run) noexcept {
  Share& share = self(launch);
  return share.has_scheduler() ? share.scheduler_->finish_block(run) : -1;
}

void Share::on_note(const kerndock_cpu_launch* launch, std::uint32_t kind, void* address,
                    std::uint64_t bytes) noexcept {
  self(launch).watcher_->note(kind, {static_cast<std::byte*>(address), bytes});
}

}  // namespace kerndock::backend
