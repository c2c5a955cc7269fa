#pragma once

// For a program of our own: ending on Ctrl-C and its like with no temporary folder left behind.

namespace kerndock {

/// Such a signal now interrupts the work, if that has a temporary folder, and otherwise ends the
/// process at once. So does a second one, or work that hasn't stopped within two seconds.
void catch_ending_signals();

/// While there is one, such a signal always interrupts the work, and only a second ends it.
class UnhurriedExit {
 public:
  UnhurriedExit();
  UnhurriedExit(const UnhurriedExit&) = delete;
  UnhurriedExit& operator=(const UnhurriedExit&) = delete;
  ~UnhurriedExit();
};

/// Ends the process by the signal that was caught, if there was one.
void end_if_signalled();

}  // namespace kerndock
