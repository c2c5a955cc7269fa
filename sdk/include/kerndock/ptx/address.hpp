#pragma once

// The state spaces, and how an address in each comes to the host's memory.
//
// In the quick code a generic address is the host's own. So is one in any other space but the
// shared, which is an offset. In the careful code each shared and each local variable has a stretch
// of made-up addresses to itself, far longer than it is, so that an overrun can't land in another.

#include "kerndock/ptx/thread.hpp"

namespace kerndock_ptx {
namespace {

/// A generic address.
struct Address {
  u64 bits;

  Address operator+(s64 bytes) const { return {bits + bytes}; }
};

/// An H100 keeps this much of a block's shared memory for itself.
inline constexpr u32 first_shared_address = 1024;
inline constexpr u32 shared_window_size = 228 << 10;

/// The careful code's addresses. No host has memory there.
struct MadeUp {
  u64 window;
  u32 stretch;

  static constexpr u64 window_size = u64{1} << 31;

  [[nodiscard]] constexpr bool holds(u64 address) const { return address - window < window_size; }
  /// Within the window. The first stretch is left empty, for null.
  [[nodiscard]] constexpr u32 start_of(u32 index) const {
    return (index + 1) * stretch + stretch / 2;
  }
  [[nodiscard]] constexpr u32 index_of(u64 address) const {
    return static_cast<u32>((address - window) / stretch) - 1;
  }
};
inline constexpr MadeUp made_up_shared{0x5a00'0000'0000'0000, 1 << 20};
inline constexpr MadeUp made_up_local{0x5b00'0000'0000'0000, 1 << 24};

/// The shared address of the kernel's shared variable `index`, which is at `offset`.
constexpr u32 shared_address(u32 index, u64 offset) {
  return is_careful ? made_up_shared.start_of(index) : first_shared_address + offset;
}

/// The same, for a function that several kernels call.
inline u32 shared_address(const Thread& self, const char* name) {
  const Kernel& kernel = *self.block->kernel;
  u32 index = 0;
  while (index + 1 < kernel.shared_count && kernel.shared[index].name != name) ++index;
  return shared_address(index, kernel.shared[index].start);
}

/// How far apart the addresses are that stand for a file's functions.
inline constexpr u64 function_stride = 16;

inline u32 total_shared_bytes(const Thread& self) {
  const Kernel& kernel = *self.block->kernel;
  return kernel.shared[kernel.shared_count - 1].start + self.block->launch->shared_bytes;
}

/// A function's local variable, for as long as the function runs.
class Local {
 public:
  /// It is the `bytes` from `offset` on in `memory`.
  [[gnu::always_inline]] Local(Thread& self, const char* name, u8* memory, u64 offset, u64 bytes)
      : self_(self), count_(self.local_count), address_(reinterpret_cast<u64>(memory) + offset) {
    if (!is_careful || count_ == Thread::most_locals) return;
    self.locals[self.local_count++] = {name, address_, bytes};
    address_ = made_up_local.window + made_up_local.start_of(count_) + address_ % kept_alignment;
  }
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
  [[gnu::always_inline]] ~Local() { self_.local_count = count_; }

  [[nodiscard, gnu::always_inline]] u64 address() const { return address_; }

  /// Code may count on an address's low bits.
  static constexpr u64 kept_alignment = 4096;

 private:
  Thread& self_;
  u32 count_;
  u64 address_;
};

// A sum that is on its way to an address may have wrapped, so these read 32 bits as signed.

[[gnu::always_inline]] inline Address from_shared(const Thread& self, u64 address) {
  return {self.shared_window + static_cast<s32>(address)};
}
[[gnu::always_inline]] inline Address from_local(const Thread& /*self*/, u64 address) {
  return {address};
}
/// Half of a local address is enough, since all of a thread's are near each other.
[[gnu::always_inline]] inline Address from_local(const Thread& self, u32 address) {
  const u64 near = is_careful ? made_up_local.window : self.stack_top;
  return {near + static_cast<s32>(address - static_cast<u32>(near))};
}

/// Below all of its caller's frame.
[[gnu::noinline]] inline u64 stack_bottom() {
  return reinterpret_cast<u64>(__builtin_frame_address(0));
}

inline bool is_shared(const Thread& self, Address address) {
  return address.bits - self.shared_window <
         (is_careful ? MadeUp::window_size : shared_window_size);
}
inline bool is_local(const Thread& self, Address address) {
  return (is_careful && made_up_local.holds(address.bits)) ||
         (address.bits < self.stack_top && address.bits >= stack_bottom());
}

[[noreturn]] inline void fail_astray(const Thread& self, Site site, const char* space) {
  note(*self.block, KERNDOCK_NOTE_OUTSIDE);
  fail(self, site, "it touched %s memory that no variable has", space);
}

/// A launch that isn't watched goes on, as it does in the quick code.
inline void check_within(const Thread& self, Site site, const char* space, const Region& region,
                         s64 offset, u64 bytes) {
  if ((offset >= 0 && offset + bytes <= region.bytes) || !self.block->is_watched()) return;
  note(*self.block, KERNDOCK_NOTE_OUTSIDE);
  fail(self, site, "it touched %llu bytes at offset %lld of %s, which has %llu bytes of %s memory",
       bytes, offset, region.name, region.bytes, space);
}

inline void* find_shared(const Thread& self, Site site, u64 address, u64 bytes) {
  const Block& block = *self.block;
  const u32 index = made_up_shared.index_of(address);
  if (index >= block.kernel->shared_count) fail_astray(self, site, "shared");
  const auto offset =
      static_cast<s64>(address - made_up_shared.window - made_up_shared.start_of(index));
  // The runtime guards the dynamic memory.
  if (index + 1 == block.kernel->shared_count) {
    return static_cast<u8*>(block.launch->shared) + offset;
  }
  const Region& region = block.kernel->shared[index];
  check_within(self, site, "shared", region, offset, bytes);
  return static_cast<u8*>(block.launch->static_shared) + region.start + offset;
}

inline void* find_local(const Thread& self, Site site, u64 address, u64 bytes) {
  const u32 index = made_up_local.index_of(address);
  if (index >= self.local_count) fail_astray(self, site, "local");
  const Region& region = self.locals[index];
  const auto offset =
      static_cast<s64>(address - made_up_local.window - made_up_local.start_of(index) -
                       region.start % Local::kept_alignment);
  check_within(self, site, "local", region, offset, bytes);
  return reinterpret_cast<u8*>(region.start) + offset;  // NOLINT(performance-no-int-to-ptr)
}

[[gnu::noinline]] inline void* reach_carefully(const Thread& self, Site site, u64 address,
                                               u64 bytes, u64 alignment) {
  const Block& block = *self.block;
  const bool is_in_shared = made_up_shared.holds(address);
  const bool is_in_local = made_up_local.holds(address);
  if (block.is_watched()) {
    *block.launch->line = {site.file, site.line};
    if (address % alignment != 0) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      note(block, KERNDOCK_NOTE_MISALIGNED, reinterpret_cast<void*>(address), bytes);
      fail(self, site, "it touched %s memory at an address that isn't a multiple of %llu",
           is_in_shared  ? "shared"
           : is_in_local ? "local"
                         : "global",
           alignment);
    }
  }
  if (is_in_shared) return find_shared(self, site, address, bytes);
  if (is_in_local) return find_local(self, site, address, bytes);
  void* const global = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  if ((block.launch->flags & KERNDOCK_CPU_TRACED) != 0) {
    note(block, KERNDOCK_NOTE_ACCESS, global, bytes);
  }
  return global;
}

/// Where the `bytes` at `address` are, which a GPU wants at a multiple of `alignment`. Every access
/// to memory starts with this. The result may be misaligned.
[[gnu::always_inline]] inline void* reach(const Thread& self, Site site, Address address, u64 bytes,
                                          u64 alignment) {
  if (is_careful) return reach_carefully(self, site, address.bits, bytes, alignment);
  return reinterpret_cast<void*>(address.bits);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace
}  // namespace kerndock_ptx
