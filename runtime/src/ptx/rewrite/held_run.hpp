#pragma once

// The PTX that keeps a thread's run of one range in registers, as words of 32 bits.

#include <cstddef>
#include <cstdint>
#include <string>

#include "ptx/rewrite/run_uses.hpp"

namespace kerndock::ptx {

struct HeldRun {
  /// It declares what all of them use. That includes `$kd_thread`, for the thread's index, and
  /// `$kd_zero`, for a 0 that the assembler can't know.
  static const char* const common_registers;

  std::size_t range = 0;
  std::uint32_t bytes = 0;
  std::string pointer{};  ///< A parameter that has the range's address.

  [[nodiscard]] std::uint32_t words() const { return (bytes + 3) / 4; }

  /// Declares the words, as zeros.
  [[nodiscard]] std::string declare() const;
  [[nodiscard]] std::string load() const { return transfer(false); }
  [[nodiscard]] std::string store() const { return transfer(true); }
  /// What does to the words as a body's load or store would have to memory.
  [[nodiscard]] std::string in_place_of(const Instruction& instruction,
                                        const RunAccess& access) const;

 private:
  struct Lane;

  [[nodiscard]] std::string word(std::uint64_t offset) const;
  [[nodiscard]] std::string transfer(bool is_store) const;
  [[nodiscard]] std::string read(const Lane& lane) const;
  [[nodiscard]] std::string write(const Lane& lane) const;
};

}  // namespace kerndock::ptx
