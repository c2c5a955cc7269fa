#pragma once

// What a host and its worker say to each other.
//
// The host's requests are numbered from 1 and served in order, and each is finished when its work
// on the device is. The worker speaks only to answer one that asks for that, or for a host function
// that is under way. The host numbers whatever it has the worker keep.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/descriptors.hpp"
#include "backend/sharing.hpp"
#include "base/wire.hpp"
#include "image/image.hpp"
#include "kerndock/argument.hpp"

// The structs of others that travel member by member.
namespace kerndock {
auto fields(wire::Is<Dim3> auto& it) { return std::tie(it.x, it.y, it.z, it.axes); }
auto fields(wire::Is<Launch> auto& it) { return std::tie(it.grid, it.block, it.shared); }

namespace image {
auto fields(wire::Is<LaunchRules> auto& it) {
  return std::tie(it.block, it.largest_block, it.cluster, it.largest_cluster, it.needs_cluster,
                  it.counts_clusters);
}
auto fields(wire::Is<Symbol> auto& it) {
  return std::tie(it.name, it.parameter_sizes, it.target_alignments, it.device_name,
                  it.absent_because, it.from_source_because);
}
auto fields(wire::Is<Image> auto& it) {
  return std::tie(it.kind, it.source, it.target, it.data, it.absent_because, it.symbols);
}
}  // namespace image

namespace schema {
auto fields(wire::Is<Limits> auto& it) {
  return std::tie(it.block, it.grid, it.threads, it.device_threads, it.shared, it.static_shared,
                  it.cluster, it.rules);
}
}  // namespace schema
}  // namespace kerndock

namespace kerndock::backend::worker {

/// The first term rises with any change to this file or to the board. The others are of what
/// travels as it lies in memory, and is defined elsewhere.
inline constexpr std::uint32_t protocol_version = (1U << 24U) + sizeof(schema::Geometry) +
                                                  sizeof(UnmadeTexture) + sizeof(Memset) +
                                                  sizeof(RowCopy);

using Id = std::uint64_t;

/// An error, on its way to the other process.
struct Refusal {
  Code code = Code::kernel_failed;
  std::string message;

  friend auto fields(wire::Is<Refusal> auto& it) { return std::tie(it.code, it.message); }
};

namespace request {

enum class Kind : std::uint8_t {
  start,
  map,
  open_library,
  load_module,
  find_function,
  find_global,
  drop,
  prepare,
  run,
  resume,
  fill,
  copy,
  write_global,
  read_global,
  stamp,
};

/// It comes before each. If no answer is wanted, an error is the end of the worker.
struct Header {
  Kind kind = Kind::start;
  bool wants_answer = false;
};

struct Start {
  static constexpr Kind kind = Kind::start;

  std::string device;
  std::string identity;
  bool is_exact = true;
  bool is_spare = false;

  friend auto fields(wire::Is<Start> auto& it) {
    return std::tie(it.device, it.identity, it.is_exact, it.is_spare);
  }
};

/// Its descriptor comes by the socket.
struct Map {
  static constexpr Kind kind = Kind::map;

  Id id = 0;
  std::byte* address = nullptr;
  std::size_t bytes = 0;
  Sharing::Side side = Sharing::Side::device;
};

struct OpenLibrary {
  static constexpr Kind kind = Kind::open_library;

  Id id = 0;
  std::string_view path;
  std::string_view bytes;

  friend auto fields(wire::Is<OpenLibrary> auto& it) { return std::tie(it.id, it.path, it.bytes); }
};

/// From `images`, and from those that `libraries` have of `sources`.
struct LoadModule {
  static constexpr Kind kind = Kind::load_module;

  Id id = 0;
  bool is_host_code = false;
  std::vector<std::string> sources{};
  std::vector<Id> libraries{};
  std::vector<image::Image> images{};

  friend auto fields(wire::Is<LoadModule> auto& it) {
    return std::tie(it.id, it.is_host_code, it.sources, it.libraries, it.images);
  }
};

template <Kind Which>
struct Find {
  static constexpr Kind kind = Which;

  Id id = 0;
  Id module = 0;
  std::string symbol;
  std::string name;  ///< What messages call it.

  friend auto fields(wire::Is<Find> auto& it) {
    return std::tie(it.id, it.module, it.symbol, it.name);
  }
};
using FindFunction = Find<Kind::find_function>;
using FindGlobal = Find<Kind::find_global>;

/// Of anything that it keeps. It may never have had that.
struct Drop {
  static constexpr Kind kind = Kind::drop;

  Id id = 0;
};

/// As a function's `prepare_for`, and then its `resident_blocks`.
struct Prepare {
  static constexpr Kind kind = Kind::prepare;

  Id function = 0;
  schema::Geometry geometry{};
};

/// A launch, or a call of a host function.
struct Run {
  static constexpr Kind kind = Kind::run;

  Id function = 0;
  schema::Geometry geometry{};
  std::vector<std::string_view> slots{};
  std::vector<UnmadeTexture> textures{};
  std::vector<std::uint64_t> counts{};  ///< For a host function.

  friend auto fields(wire::Is<Run> auto& it) {
    return std::tie(it.function, it.geometry, it.slots, it.textures, it.counts);
  }
};

/// The answer to a host function's question.
struct Resume {
  static constexpr Kind kind = Kind::resume;

  std::optional<Refusal> refusal{};
  std::optional<std::int64_t> value{};
  std::string_view host_memory{};  ///< A dispatch's, with its results.

  friend auto fields(wire::Is<Resume> auto& it) {
    return std::tie(it.refusal, it.value, it.host_memory);
  }
};

struct Fill {
  static constexpr Kind kind = Kind::fill;

  Memset fill;
};

struct Copy {
  static constexpr Kind kind = Kind::copy;

  RowCopy rows;
};

struct WriteGlobal {
  static constexpr Kind kind = Kind::write_global;

  Id global = 0;
  std::string_view bytes;

  friend auto fields(wire::Is<WriteGlobal> auto& it) { return std::tie(it.global, it.bytes); }
};

struct ReadGlobal {
  static constexpr Kind kind = Kind::read_global;

  Id global = 0;
};

/// Has it put on the board the time at which all before this has finished.
struct Stamp {
  static constexpr Kind kind = Kind::stamp;
};

}  // namespace request

/// What a worker sends. The host believes none of it until it has checked it.
namespace news {

enum class Kind : std::uint8_t { answer, refusal, extent, log, dispatch, state };

struct Nothing {
  friend auto fields(wire::Is<Nothing> auto& /*it*/) { return std::tie(); }
};

struct Loaded {
  image::Image image;  ///< With no data.
  bool has_writable_globals = false;

  friend auto fields(wire::Is<Loaded> auto& it) {
    return std::tie(it.image, it.has_writable_globals);
  }
};

struct Found {
  schema::Limits limits;
  std::vector<std::uint32_t> parameter_sizes;
  std::vector<std::uint64_t> parameter_offsets;

  friend auto fields(wire::Is<Found> auto& it) {
    return std::tie(it.limits, it.parameter_sizes, it.parameter_offsets);
  }
};

/// It alone has no `Resume`.
struct LogLine {
  std::uint32_t level = 0;
  std::string message;

  friend auto fields(wire::Is<LogLine> auto& it) { return std::tie(it.level, it.message); }
};

/// A `kerndock_value`, with what that points to.
struct Value {
  std::uint32_t kind = KERNDOCK_VALUE_NULL;
  std::string type{};
  std::int32_t place = KERNDOCK_ON_DEVICE;
  /// Of the device's, which may mean something only in the worker; or an offset in `host_memory`.
  std::uint64_t address = 0;
  std::uint64_t count = 0;
  std::optional<std::vector<std::int64_t>> shape{};
  std::vector<std::int64_t> strides{};
  std::string scalar{};
  std::string name{};

  friend auto fields(wire::Is<Value> auto& it) {
    return std::tie(it.kind, it.type, it.place, it.address, it.count, it.shape, it.strides,
                    it.scalar, it.name);
  }
};

struct Dispatch {
  std::string kernel;
  Launch launch;
  std::vector<Value> values{};
  std::string host_memory{};

  friend auto fields(wire::Is<Dispatch> auto& it) {
    return std::tie(it.kernel, it.launch, it.values, it.host_memory);
  }
};

/// Asks for the `Id` of the instance's object of that kind.
struct State {
  std::string name;
  bool survives = false;

  friend auto fields(wire::Is<State> auto& it) { return std::tie(it.name, it.survives); }
};

}  // namespace news
}  // namespace kerndock::backend::worker
