#pragma once

// The line on a terminal that shows a long command's progress.

#include <functional>
#include <iostream>

#include "base/encoding.hpp"
#include "base/progress.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace kerndock::cli {

/// Shows on a terminal how far a job has come, and leaves nothing behind.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (is_shown_) std::cerr << erase;
  }

  /// `options`, with this as their listener if there is a terminal.
  template <class Options>
  Options watch(Options options) {
    if (!has_terminal()) return options;
    options.progress = std::bind_front(&ProgressLine::show, this);
    return options;
  }

  void show(std::size_t piece, std::size_t total, std::string_view doing) {
    is_shown_ = true;
    // The cursor goes back, so that a warning takes the line's place.
    std::cerr << text("{}[{}/{}] {:.64}\r", erase, piece, total, printable(doing));
  }

 private:
  static constexpr const char* erase = "\033[K";

  bool is_shown_ = false;
};

}  // namespace kerndock::cli
