#pragma once

// What a stream keeps of its latest calls, so that the next of the same form is quick.

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "kerndock/argument.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock::command {

/// One `Item` for each kernel and form of call. It holds a few thousand, and then drops the oldest.
/// An item for a kernel that has gone is never found again, so it must own nothing of that one.
template <class Item>
class FormCache {
 public:
  /// The one that `fits` the arguments; or else `make()`, which it keeps. The result
  /// lasts until the next call.
  template <class Make>
  Item& find(const registry::KernelEntry& kernel, std::span<const Argument> arguments,
             const Make& make) {
    std::unique_ptr<Entry>& first = buckets_[kernel.name_hash % buckets_.size()];
    for (Entry* entry = first.get(); entry != nullptr; entry = entry->next.get()) {
      if (entry->serial == kernel.serial && entry->item.fits(arguments)) [[likely]] {
        return entry->item;
      }
    }
    return add(first, kernel, make);
  }

 private:
  static constexpr int most_in_bucket = 16;

  struct Entry {
    std::uint64_t serial;
    std::size_t name_hash;
    std::unique_ptr<Entry> next;
    Item item;
  };

  template <class Make>
  [[gnu::noinline]] static Item& add(std::unique_ptr<Entry>& first,
                                     const registry::KernelEntry& kernel, const Make& make) {
    auto added = std::make_unique<Entry>(Entry{kernel.serial, kernel.name_hash, nullptr, make()});
    added->next = std::move(first);
    first = std::move(added);
    int count = 1;
    for (std::unique_ptr<Entry>* link = &first->next; *link;) {
      Entry& entry = **link;
      const bool is_superseded =
          entry.name_hash == kernel.name_hash && entry.serial < kernel.serial;
      if (is_superseded || ++count > most_in_bucket) {
        *link = std::exchange(entry.next, nullptr);
      } else {
        link = &entry.next;
      }
    }
    return first->item;
  }

  std::array<std::unique_ptr<Entry>, 256> buckets_;
};

}  // namespace kerndock::command
