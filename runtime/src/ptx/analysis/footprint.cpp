#include "ptx/analysis/footprint.hpp"

#include <algorithm>
#include <bit>

#include "ptx/analysis/affine.hpp"
#include "ptx/analysis/thread_walk.hpp"

namespace kerndock::ptx {
namespace {

constexpr std::int64_t largest_buffer = std::int64_t{1} << 28;
constexpr std::int64_t largest_dynamic_shared = 1 << 18;

/// A set, with a bit for each warp of a block.
using Warps = std::uint64_t;
using Cause = Footprint::Flaw::Cause;
using Axes = std::array<std::int64_t, 3>;

struct SharedPlace {
  Warps readers = 0;
  Warps writers = 0;
};

/// The region that `address` is in or near, and the bytes from its start.
std::pair<std::size_t, std::int64_t> locate(std::int64_t address, int bits) {
  const std::uint64_t half = std::uint64_t{1} << (bits - 1);
  const std::uint64_t raised = static_cast<std::uint64_t>(address) + half;
  return {(raised >> bits) - 1, static_cast<std::int64_t>(raised % (2 * half) - half)};
}

class Surveyor {
 public:
  Surveyor(const Slice& slice, const FootprintLaunch& launch, std::int64_t& steps_left)
      : slice_(slice),
        launch_(launch),
        walk_(slice, steps_left),
        is_written_(launch.element_sizes.size()),
        shared_(slice.shared_sizes.size()) {
    result_.buffers.resize(launch.element_sizes.size());
    for (const Slice::Operation& operation : slice.operations) {
      if (operation.bytes != 0) grain_ = std::min<std::int64_t>(grain_, operation.bytes);
    }
    for (Symbol one = 0; one < symbol::count; ++one) {
      walk_.values()[one] = {launch.values[one],
                             ((launch.known | launch_symbols) & only(one)) != 0};
    }
    for (std::size_t place = 0; place < launch.element_sizes.size(); ++place) {
      if (launch.element_sizes[place] == 0) continue;
      walk_.values()[symbol::parameter + place] = {Slice::address_of(place, Slice::buffer_bits),
                                                   true};
    }
  }

  Footprint run() && {
    const Axes& first = launch_.first_block;
    const std::int64_t blocks = launch_.is_one_thread ? 1 : count_of(symbol::grid_size, first);
    for (std::int64_t block = 0; block < blocks && goes_on(); ++block) {
      set_index(symbol::block, symbol::grid_size, block, first);
      if (launch_.is_one_thread) {
        run_thread(0);
      } else {
        run_block();
      }
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::int64_t count_of(Symbol sizes, const Axes& first = {}) const {
    std::int64_t count = 1;
    for (Symbol axis = 0; axis < 3; ++axis) count *= launch_.values[sizes + axis] - first[axis];
    return count;
  }
  [[nodiscard]] bool goes_on() const {
    return result_.flaw.what.empty() || (!launch_.stops_at_flaw && !is_endless_);
  }

  void set_index(Symbol index, Symbol sizes, std::int64_t rank, const Axes& first = {}) {
    for (Symbol axis = 0; axis < 3; ++axis) {
      const std::int64_t length = launch_.values[sizes + axis] - first[axis];
      walk_.values()[index + axis].bits = first[axis] + rank % length;
      rank /= length;
    }
  }

  void note(const char* what, Base base = shared_base, Cause cause = Cause::launch) {
    if (result_.flaw.what.empty()) result_.flaw = {what, base, cause};
  }

  void run_block() {
    loaders_ = storers_ = 0;
    Warps exchanging = 0;
    Warps abstaining = 0;
    const std::int64_t threads = count_of(symbol::block_size);
    for (std::int64_t thread = 0; thread < threads && goes_on(); ++thread) {
      run_thread(thread);
      (walk_.exchanges() ? exchanging : abstaining) |= warp_;
    }
    if (threads % 32 != 0) abstaining |= warp_;
    if ((exchanging & abstaining) != 0) note("only part of a warp takes part in a warp function");
    finish_block();
  }

  void run_thread(std::int64_t thread) {
    set_index(symbol::thread, symbol::block_size, thread);
    walk_.values()[Slice::lane] = {thread % 32, true};
    warp_ = Warps{1} << (thread / 32 % 64);
    walk_.run();
    walk_.spend(8 + 2 * std::ssize(walk_.touches()));
    if (walk_.end() == ThreadWalk::End::trap) note("it traps, or fails an assertion");
    if (walk_.end() == ThreadWalk::End::none) {
      is_endless_ = true;
      return note("one of its loops doesn't end", shared_base, Cause::work);
    }
    for (const ThreadWalk::Touch& touch : walk_.touches()) take(touch);
    take_writes();
  }

  void take(const ThreadWalk::Touch& touch) {
    const Slice::Operation& operation = *touch.operation;
    const auto [buffer, offset] = locate(touch.address.bits, Slice::buffer_bits);
    if (!touch.address.is_known) {
      if (operation.bits == 32) {
        return note("data decides which shared memory it touches", shared_base, Cause::data);
      }
      return note("data decides which elements it touches of", operation.base, Cause::data);
    }
    if (buffer >= result_.buffers.size()) return take_shared(operation, touch.address.bits);
    const std::int64_t size = launch_.element_sizes[buffer];
    Footprint::Buffer& noted = result_.buffers[buffer];
    if (operation.kind != Slice::Kind::read) ++noted.writes;
    if (offset < 0) return note("it reaches before the start of", buffer);
    if (size == 0 || offset > largest_buffer) {
      return note("it reaches too far into", buffer, Cause::extent);
    }
    if (offset % operation.bytes != 0) return note("it makes a misaligned access to", buffer);

    (operation.kind == Slice::Kind::read ? loaders_ : storers_) |= warp_;
    ++result_.buffer_accesses;
    noted.has_plain_writes = noted.has_plain_writes || operation.kind == Slice::Kind::write;
    const std::int64_t end = (offset + operation.bytes - 1) / size + 1;
    extend(noted.is_touched, end);
    for (std::int64_t element = offset / size; element < end; ++element) {
      if (!noted.is_touched[element]) ++noted.touched;
      noted.is_touched[element] = true;
      noted.strays_from_run = noted.strays_from_run || !is_in_own_run(element);
    }
  }

  [[nodiscard]] bool is_in_own_run(std::int64_t element) {
    const std::int64_t block = launch_.values[symbol::block_size];
    const std::span<const Slice::Value> values = walk_.values();
    const std::int64_t threads =
        std::max<std::int64_t>(block * launch_.values[symbol::grid_size], 1);
    return owner_of(element, launch_.run, threads) ==
           values[symbol::block].bits * block + values[symbol::thread].bits;
  }

  void extend(std::vector<bool>& flags, std::int64_t size) {
    if (size <= std::ssize(flags)) return;
    walk_.spend((size - std::ssize(flags)) / 64);
    flags.resize(size);
  }

  /// A thread may write a place twice, so all of its writes are tested before any is noted.
  void take_writes() {
    for (const bool is_noting : {false, true}) {
      for (const auto& [address, bytes] : walk_.certain_writes()) {
        const auto [buffer, offset] = locate(address, Slice::buffer_bits);
        if (buffer >= is_written_.size() || offset < 0 || offset > largest_buffer) continue;
        std::vector<bool>& is_written = is_written_[buffer];
        const std::int64_t end = (offset + bytes) / grain_;
        extend(is_written, end);
        for (std::int64_t place = offset / grain_; place < end; ++place) {
          if (is_written[place]) {
            if (!is_noting) note("two threads write one element of", buffer);
          } else if (is_noting) {
            is_written[place] = true;
            result_.buffers[buffer].bytes_written += grain_;
          }
        }
      }
    }
  }

  void take_shared(const Slice::Operation& operation, std::int64_t address) {
    const auto [array, offset] = locate(address, Slice::shared_bits);
    const std::int64_t end = offset + operation.bytes;
    if (array >= shared_.size() || offset < 0 || end > largest_dynamic_shared ||
        (array != 0 && static_cast<std::uint64_t>(end) > slice_.shared_sizes[array])) {
      return note("it reaches outside a shared array", shared_base,
                  array == 0 && offset >= 0 ? Cause::extent : Cause::launch);
    }
    if (operation.kind != Slice::Kind::read) ++result_.shared_writes;
    if (array == 0) result_.dynamic_shared_bytes = std::max(result_.dynamic_shared_bytes, end);
    std::vector<SharedPlace>& places = shared_[array];
    if (end / grain_ > std::ssize(places)) places.resize(end / grain_);
    for (std::int64_t place = offset / grain_; place < end / grain_; ++place) {
      if (operation.kind != Slice::Kind::write) places[place].readers |= warp_;
      if (operation.kind != Slice::Kind::read) places[place].writers |= warp_;
    }
  }

  /// A warp is useful if it writes a buffer, or shared memory that a useful warp reads.
  void finish_block() {
    Warps useful = slice_.reduces_at_barrier ? ~Warps{0} : storers_;
    for (Warps before = ~useful; before != useful;) {
      before = useful;
      for (const std::vector<SharedPlace>& places : shared_) {
        walk_.spend(1 + std::ssize(places) / 4);
        for (const auto& [readers, writers] : places) {
          if ((readers & useful) != 0) useful |= writers;
          if (readers != 0 && writers == 0) note("it reads shared memory that no thread writes");
        }
      }
    }
    result_.has_idle_warp = result_.has_idle_warp || (useful != 0 && (loaders_ & ~useful) != 0);

    std::int64_t places = 0;
    for (std::size_t array = 0; array < shared_.size(); ++array) {
      if (array != 0) places += std::ssize(shared_[array]);
      shared_[array].clear();
    }
    result_.static_shared_places = std::max(result_.static_shared_places, places);
  }

  const Slice& slice_;
  const FootprintLaunch& launch_;
  ThreadWalk walk_;
  Footprint result_;
  /// The bytes of the narrowest access, and so of a place.
  std::int64_t grain_ = 32;
  std::vector<std::vector<bool>> is_written_;
  bool is_endless_ = false;

  // Of the block that is running.
  std::vector<std::vector<SharedPlace>> shared_;
  Warps warp_ = 0;
  Warps loaders_ = 0;
  Warps storers_ = 0;
};

}  // namespace

Footprint footprint_of(const Slice& slice, const FootprintLaunch& launch,
                       std::int64_t& steps_left) {
  return Surveyor(slice, launch, steps_left).run();
}

}  // namespace kerndock::ptx
