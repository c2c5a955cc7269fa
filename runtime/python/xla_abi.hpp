#pragma once

// What a handler uses of version 0.1 of XLA's foreign function interface. Later versions keep these
// layouts, so the package is built against no release of jaxlib.

#include <array>
#include <cstddef>
#include <cstdint>

namespace kerndock::python::xla {

struct Failure;
struct Execution;
struct MetadataRequest;

/// Every struct starts so.
template <class Struct>
struct Head {
  std::size_t size = sizeof(Struct);
  MetadataRequest* extension = nullptr;
};

struct Version : Head<Version> {
  int major = 0;
  int minor = 1;
};

struct Metadata {
  std::size_t size{};
  Version version;
  std::uint32_t traits{};
};

/// An extension of a `Frame`, with which XLA asks about the handler and doesn't run it.
struct MetadataRequest {
  static constexpr int its_kind = 1;

  std::size_t size;
  int kind;
  void* next;
  Metadata* metadata;
};

struct NewFailure : Head<NewFailure> {
  static constexpr int invalid_argument = 3;
  static constexpr int resource_exhausted = 8;
  static constexpr int internal = 13;

  const char* message = nullptr;
  int code = internal;
};

template <class Answer>
struct Question : Head<Question<Answer>> {
  Execution* execution = nullptr;
  Answer answer{};
};

struct Api : Head<Api> {
  using Unused = void (*)();

  Version version;
  const void* internal{};
  Failure* (*fail)(NewFailure*){};
  std::array<Unused, 3> before_stream{};
  Failure* (*stream)(Question<void*>*){};
  std::array<Unused, 12> before_device{};
  Failure* (*device)(Question<std::int32_t>*){};  ///< From jaxlib 0.6.
};

/// Always contiguous and row-major.
struct Array : Head<Array> {
  int type{};
  void* data{};
  std::int64_t rank{};
  const std::int64_t* extents{};
};

struct Arrays : Head<Arrays> {
  std::int64_t count{};
  const int* kinds{};
  const Array* const* items{};
};

struct Text {
  const char* data;
  std::size_t size;
};

/// An attribute that is a list of numbers.
struct Numbers {
  int type;
  std::size_t count;
  const void* data;
};

struct Attributes : Head<Attributes> {
  static constexpr int numbers = 1;
  static constexpr int text = 4;

  std::int64_t count{};
  const int* kinds{};
  const Text* const* names{};
  const void* const* values{};
};

struct Frame : Head<Frame> {
  const Api* api{};
  Execution* execution{};
  int stage{};
  Arrays operands;
  Arrays results;
  Attributes attributes;
};

}  // namespace kerndock::python::xla
