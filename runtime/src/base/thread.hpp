#pragma once

// Starting threads of our own inside someone else's process.

#include <functional>
#include <thread>

namespace kerndock {

/// The thread takes none of the signals that are sent to the process, whenever the host comes to
/// block them. Throws `std::system_error` if the process may have no more threads.
std::thread start_thread(std::function<void()> work);

/// The one that the process began with.
bool is_main_thread();

}  // namespace kerndock
