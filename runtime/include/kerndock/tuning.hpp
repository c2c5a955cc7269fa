#pragma once

// Searching for a kernel's quickest constants and block: what `Stream::tune` takes and gives.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "kerndock/export.hpp"
#include "kerndock/launch.hpp"

namespace kerndock {

/// Integers by name, in the manifest's order.
using NamedIntegers = std::vector<std::pair<std::string, std::int64_t>>;

/// One way to compile and launch a kernel.
struct Configuration {
  NamedIntegers constants{};
  Dim3 block{};  ///< Empty for the schema's own.

  friend bool operator==(const Configuration&, const Configuration&) = default;
};

/// `TILE = 16, block = 128`, or `the schema's block` if it says nothing.
KERNDOCK_API std::string to_string(const Configuration& configuration);

/// What a search has found. Each time is the device's, for one call.
struct TuneReport {
  struct Timed {
    Configuration configuration;
    double microseconds = 0;
  };
  struct Rejected {
    Configuration configuration;
    std::string reason;
  };

  std::string kernel;
  std::string function{};  ///< The overload and the variant that the call runs: `sum<f32>#2`.
  std::string device{};
  std::string model{};
  NamedIntegers sizes{};

  /// It is the default's, unless another was clearly quicker.
  Configuration best{};
  bool is_default = true;
  double microseconds = 0;
  double default_microseconds = 0;

  std::size_t configurations = 0;  ///< Every combination.
  std::size_t candidates = 0;      ///< Those that suit the call and the device.
  /// These two are in the order of the trials. The default is the first that was timed.
  std::vector<Timed> timed{};
  std::vector<Rejected> rejected{};
  bool was_interrupted = false;
  /// To the output. An entry there is left alone if the search ended before trying it.
  bool was_written = false;
  std::vector<std::string> warnings{};

  [[nodiscard]] std::size_t trials() const { return timed.size() + rejected.size(); }
  [[nodiscard]] bool is_exhaustive() const { return trials() == candidates; }
};

struct TuneOptions {
  /// The tuning file that the winner is added to. Empty for none.
  std::filesystem::path output{};
  /// No trial starts after it. Timing the finalists takes a little longer.
  std::chrono::duration<double> budget = std::chrono::minutes(2);
  /// For each run of a candidate. With 0, it is 20 times the default's time, and at least 2 s.
  std::chrono::duration<double> timeout{};
  /// It chooses the inputs that aren't given, and the order of the search.
  std::uint64_t seed = 1;
  /// Is told what has been found so far after each trial, on the calling thread.
  std::function<void(const TuneReport&)> progress{};
};

}  // namespace kerndock
