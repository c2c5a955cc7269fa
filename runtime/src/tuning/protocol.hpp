#pragma once

// What a search and the process that runs its trials say to each other.
//
// That process gets a `Setup`, and then `Request`s. It answers each of those with any number of
// `News` of what it is about to run, and then one with the outcome.

#include <cstdint>
#include <string>
#include <vector>

#include "backend/worker/protocol.hpp"
#include "base/wire.hpp"
#include "kerndock/argument.hpp"

namespace kerndock::tuning {

/// The first term rises with any change to this file.
inline constexpr std::uint32_t trial_protocol = (1U << 28U) + backend::worker::protocol_version;

/// An argument or a global, by name.
struct Value {
  std::string name;
  Argument::Kind kind = Argument::Kind::scalar;  ///< A buffer's is `host`.
  Type type{};
  std::string bytes{};  ///< Empty for a buffer whose contents don't matter.
  std::vector<std::int64_t> shape{};
  std::vector<std::int64_t> strides{};

  friend auto fields(wire::Is<Value> auto& it) {
    return std::tie(it.name, it.kind, it.type, it.bytes, it.shape, it.strides);
  }
};

/// A configuration, with its code.
struct Entrant {
  std::vector<std::int64_t> constants;
  Dim3 block;
  std::vector<image::Image> images;

  friend auto fields(wire::Is<Entrant> auto& it) {
    return std::tie(it.constants, it.block, it.images);
  }
};

struct Setup {
  std::uint32_t protocol = trial_protocol;
  std::string device;
  std::string manifest;
  std::string origin;
  std::string kernel;  ///< Its bare name.
  std::string function;
  std::vector<Value> arguments{};
  std::vector<Value> globals{};
  Entrant standard;  ///< The default.
  std::uint64_t seed = 1;
  double timeout = 0;     ///< As `TuneOptions` has it, in seconds.
  bool is_audit = false;  ///< Then it is on the CPU, has no arguments, and takes only scrutinies.

  friend auto fields(wire::Is<Setup> auto& it) {
    return std::tie(it.protocol, it.device, it.manifest, it.origin, it.kernel, it.function,
                    it.arguments, it.globals, it.standard, it.seed, it.timeout, it.is_audit);
  }
};

struct Request {
  enum class Kind : std::uint8_t {
    trial,     ///< Checks one entrant and times it. With none, that is the default.
    final,     ///< Times them all in turns, after the default.
    scrutiny,  ///< Checks one at large sizes; or in an audit, as `check` does.
  };

  Kind kind = Kind::trial;
  std::vector<Entrant> entrants;

  friend auto fields(wire::Is<Request> auto& it) { return std::tie(it.kind, it.entrants); }
};

struct News {
  enum class Kind : std::uint8_t {
    running,  ///< `text` is the call.
    passed,
    rejected,  ///< `text` says why, as it does for the next.
    broken,    ///< The process can't do its work, whatever the entrant.
  };

  Kind kind = Kind::passed;
  std::string text{};
  /// Which entrant it is about, from 1. The default is 0.
  std::uint32_t entrant = 0;
  /// For `running`: how long that may take.
  std::uint32_t seconds = 0;
  /// It may have done harm, so the process must be replaced.
  bool is_spoilt = false;
  /// In how many calls of other sizes it gave results that could have shown a fault.
  std::uint32_t other_sizes = 0;
  /// For the default and each entrant of a final, or for the one of a trial: each round's time.
  std::vector<std::vector<double>> microseconds{};

  friend auto fields(wire::Is<News> auto& it) {
    return std::tie(it.kind, it.text, it.entrant, it.seconds, it.is_spoilt, it.other_sizes,
                    it.microseconds);
  }
};

}  // namespace kerndock::tuning
