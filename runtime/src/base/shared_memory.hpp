#pragma once

// Host memory that several processes map, and passing its descriptor to another.

#include <cstddef>
#include <memory>

#include "base/file.hpp"

namespace kerndock {

/// Zeros, which have no name in any folder and go with their last user. None can resize them.
Descriptor make_shared_memory(std::size_t bytes);

/// With an `address`, the result is null if that is taken.
std::shared_ptr<void> map_shared_memory(const Descriptor& memory, std::size_t bytes,
                                        void* address = nullptr);

/// A child that this process forks will not have that mapping.
void keep_from_forks(void* address, std::size_t bytes);

/// Returns false if the other end has closed.
bool send_descriptor(const Descriptor& socket, const Descriptor& sent);
/// Waits for one.
Descriptor receive_descriptor(const Descriptor& socket);

}  // namespace kerndock
