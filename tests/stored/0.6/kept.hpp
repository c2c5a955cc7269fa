/// Typed calls of kept 1.2.0-rc.1.
/// `kerndock header` wrote this. Run that again, rather than edit it.

#pragma once

#include <kerndock/typed.hpp>

namespace kept {

namespace typed = ::kerndock::typed;

namespace count {

/// What a call may give by name.
struct Options {
  typed::ByName by_name_{};
  typed::Optional<std::int64_t> n{};
  kerndock::Launch launch{};
};

}  // namespace count

namespace chain {

/// What a call may give by name.
struct Options {
  typed::ByName by_name_{};
  /// How much (default 2, at most 8)
  typed::Optional<float> gain{};
  typed::Optional<std::int64_t> n{};
  kerndock::Launch launch{};
};

}  // namespace chain

class Plugin {
 public:
  /// Throws if the runtime has no such plugin, or if its kernels no longer fit this header.
  explicit Plugin(const kerndock::Runtime& runtime)
      : kernels_(runtime, "kept", {
          {"count", {"in f32 x[n]", "n is inferred", "out f32 out[n]"}},
          {"chain", {"f32 gain", "gain has a default", "in f32 x[n]", "n is inferred",
              "out f32 out[n]"}},
        }) {}

  /// The same kernels, each with state of its own. Its copies share that.
  [[nodiscard]] Plugin instance() const { return Plugin(kernels_.instance()); }
  /// The handle that calls go through, by the kernel's name in the manifest.
  [[nodiscard]] const kerndock::Kernel& kernel(std::string_view name) const {
    return kernels_.named(name);
  }

  /// kept.count(in f32 x[n], out f32 out[n])
  void count(kerndock::Stream& stream, const typed::In<float>& x, const typed::Out<float>& out,
      const ::kept::count::Options& options = {}) const {
    kernels_.dispatch(0, stream, options.launch, kerndock::arg("x", x), kerndock::arg("out", out),
        kerndock::arg("n", options.n));
  }

  /// kept.chain(in f32 x[n], scratch f32 t[n], out f32 out[n], f32 gain)
  /// - gain: How much (default 2, at most 8)
  void chain(kerndock::Stream& stream, const typed::In<float>& x, const typed::Out<float>& out,
      const typed::Scalar<float>& gain, const ::kept::chain::Options& options = {}) const {
    kernels_.dispatch(1, stream, options.launch, kerndock::arg("x", x), kerndock::arg("out", out),
        kerndock::arg("gain", gain), kerndock::arg("gain", options.gain),
        kerndock::arg("n", options.n));
  }
  void chain(kerndock::Stream& stream, const typed::In<float>& x, const typed::Out<float>& out,
      const ::kept::chain::Options& options = {}) const {
    kernels_.dispatch(1, stream, options.launch, kerndock::arg("x", x), kerndock::arg("out", out),
        kerndock::arg("gain", options.gain), kerndock::arg("n", options.n));
  }

 private:
  explicit Plugin(typed::Kernels kernels) : kernels_(std::move(kernels)) {}

  typed::Kernels kernels_;
};

}  // namespace kept
