#include "xla.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <forward_list>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "convert.hpp"
#include "kernel_type.hpp"
#include "our_stream.hpp"
#include "xla_abi.hpp"

namespace kerndock::python {
namespace {

/// The kernels that are ops, by their symbols. A compiled program may call one at any time, so they
/// last until the process ends.
class XlaTargets {
 public:
  struct Target {
    Runtime runtime;
    Kernel kernel;
    std::int32_t gpu;  ///< The runtime's own.
  };

  static XlaTargets& all() {
    static XlaTargets& targets = *std::make_unique<XlaTargets>().release();
    return targets;
  }

  void add(std::string symbol, Target target) {
    const std::unique_lock lock(mutex_);
    targets_.emplace(std::move(symbol), std::move(target));
  }

  const Target& find(std::string_view symbol) {
    const std::shared_lock lock(mutex_);
    const auto found = targets_.find(symbol);
    if (found != targets_.end()) return found->second;
    refuse("kerndock.jax.op has made no op " + std::string(symbol) +
           " in this process: call it first, with a kernel of the same schema");
  }

 private:
  std::shared_mutex mutex_;
  std::map<std::string, Target, std::less<>> targets_;
};

Type type_of_xla(int code) {
  static const std::map<int, Type> types = [] {
    constexpr std::array names{"",    "bool", "i8",   "i16", "i32",  "i64",    "u8",
                               "u16", "u32",  "u64",  "f16", "f32",  "f64",    "",
                               "",    "c64",  "bf16", "",    "c128", "f8e5m2", "f8e4m3"};
    std::map<int, Type> known;
    for (int some = 0; some < std::ssize(names); ++some) {
      if (*names.at(some) != '\0') known[some] = type_named(names.at(some));
    }
    return known;
  }();
  const auto found = types.find(code);
  if (found == types.end()) refuse("wrong dtype: no kernel takes XLA's " + std::to_string(code));
  return found->second;
}

/// Takes the first word off `words`.
std::string_view take_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

/// One execution of a custom call. `jax.py` says what its attributes mean.
class XlaCall {
 public:
  XlaCall(const xla::Frame& frame, std::int32_t gpu, void* stream)
      : frame_(frame), gpu_(gpu), stream_(stream), target_(XlaTargets::all().find(text("op"))) {}

  void run() {
    if (gpu_ != ArrayView::on_host && target_.gpu == ArrayView::on_host) {
      refuse(target_.kernel.name() +
             ": wrong device: its arrays are on a GPU, but the runtime is on cpu");
    }
    std::span operands(frame_.operands.items, frame_.operands.count);
    std::span results(frame_.results.items, frame_.results.count);
    add_arrays(text("inputs"), operands, false);
    for (Argument& scalar : add_arrays(text("traced"), operands, false)) fetch(scalar);
    add_constants();
    const std::span<const Argument> outputs = add_arrays(text("outputs"), results, true);
    if (!text("verify").empty()) verify_sizes(outputs);
    const std::span<const Argument> arguments(arguments_.data(), arguments_.size());
    if (gpu_ != ArrayView::on_host) {
      return target_.runtime.dispatch_on(stream_, gpu_, target_.kernel, {}, arguments);
    }
    target_.runtime.thread_stream().dispatch_list(target_.kernel, {}, arguments);
  }

 private:
  [[nodiscard]] std::string_view name_at(std::int64_t index) const {
    return {frame_.attributes.names[index]->data, frame_.attributes.names[index]->size};
  }

  /// Empty if there is no such attribute.
  [[nodiscard]] std::string_view text(std::string_view name) const {
    const xla::Attributes& all = frame_.attributes;
    for (std::int64_t index = 0; index < all.count; ++index) {
      if (all.kinds[index] != xla::Attributes::text || name_at(index) != name) continue;
      const auto* value = static_cast<const xla::Text*>(all.values[index]);
      return {value->data, value->size};
    }
    return {};
  }

  /// Takes one off `arrays` for each name.
  std::span<Argument> add_arrays(std::string_view names, std::span<const xla::Array* const>& arrays,
                                 bool writable) {
    const std::size_t first = arguments_.size();
    for (; !names.empty() && !arrays.empty(); arrays = arrays.subspan(1)) {
      const xla::Array& array = *arrays.front();
      const Layout layout(Shape(std::span(array.extents, array.rank)));
      views_.push_front({type_of_xla(array.type), array.data, layout, gpu_, writable});
      arguments_.push_back(Argument::array(views_.front()));
      arguments_.back().name = take_word(names);
    }
    return {arguments_.data() + first, arguments_.size() - first};
  }

  static Argument value_at(Type type, const void* data, std::size_t count, std::string_view name) {
    Argument value =
        count == 1 ? Argument::scalar(type, data) : Argument::host(type, data, count, false);
    value.name = name;
    return value;
  }

  /// A launch takes its scalars from the host, so this waits for one that a GPU works out.
  void fetch(Argument& scalar) {
    const void* data = scalar.data;
    if (gpu_ != ArrayView::on_host) {
      std::vector<std::uint8_t>& bytes = fetched_.emplace_front(scalar.count * scalar.type.size);
      const Runtime& runtime = target_.runtime;
      runtime.adopt_stream(stream_, ArrayView::device_of(gpu_))
          .download(runtime.wrap(static_cast<const std::uint8_t*>(data), bytes.size()), bytes);
      data = bytes.data();
    }
    scalar = value_at(scalar.type, data, scalar.count, scalar.name);
  }

  void add_constants() {
    const xla::Attributes& all = frame_.attributes;
    for (std::int64_t index = 0; index < all.count; ++index) {
      if (all.kinds[index] != xla::Attributes::numbers) continue;
      std::string_view name = name_at(index);
      const Type type = type_named(take_word(name));
      const auto* bytes = static_cast<const xla::Numbers*>(all.values[index]);
      arguments_.push_back(value_at(type, bytes->data, bytes->count / type.size, name));
    }
    for (std::string_view names = text("nulls"); !names.empty();) {
      arguments_.push_back(Argument::null());
      arguments_.back().name = take_word(names);
    }
    for (std::string_view types = text("types"); !types.empty();) {
      const std::string_view name = take_word(types);
      arguments_.push_back(Argument::type_choice(name, type_named(take_word(types))));
    }
  }

  /// A dispatch would take a buffer that is too long, and leave its end unwritten.
  void verify_sizes(std::span<const Argument> outputs) const {
    const auto outputs_on = [&](Stream& stream) {
      return stream.outputs_list(target_.kernel, {}, {arguments_.data(), arguments_.size()});
    };
    for (const OutputInfo& wanted :
         use_our_stream(target_.runtime, target_.gpu, gpu_, outputs_on)) {
      const Argument& given = *std::ranges::find(outputs, wanted.name, &Argument::name);
      if (wanted.is_inout ||
          given.count * given.type.size == Layout(wanted.shape).count() * wanted.type.size) {
        continue;
      }
      refuse(target_.kernel.name() + ": " + wanted.name + " has another size than when the call " +
             "was traced, before a reload or for another device; make the op again");
    }
  }

  const xla::Frame& frame_;
  std::int32_t gpu_;
  void* stream_;
  const XlaTargets::Target& target_;
  boost::container::small_vector<Argument, 16> arguments_;
  std::forward_list<ArrayView> views_;
  std::forward_list<std::vector<std::uint8_t>> fetched_;
};

xla::Failure* run_on_cpu(const xla::Frame& frame) {
  XlaCall(frame, ArrayView::on_host, nullptr).run();
  return nullptr;
}

xla::Failure* run_on_gpu(const xla::Frame& frame) {
  if (frame.api->size < sizeof(xla::Api)) {
    refuse("on a GPU, kerndock.jax needs jaxlib 0.6 or later", Code::unsupported);
  }
  xla::Question<void*> stream{{}, frame.execution};
  xla::Question<std::int32_t> gpu{{}, frame.execution};
  if (xla::Failure* failure = frame.api->stream(&stream)) return failure;
  if (xla::Failure* failure = frame.api->device(&gpu)) return failure;
  XlaCall(frame, gpu.answer, stream.answer).run();
  return nullptr;
}

template <auto Run>
xla::Failure* handle_for_xla(const xla::Frame* frame) noexcept {
  if (frame->extension != nullptr && frame->extension->kind == xla::MetadataRequest::its_kind) {
    frame->extension->metadata->version = {};
    frame->extension->metadata->traits = 0;
    return nullptr;
  }
  const auto fail = [&](const std::exception& error, int code) {
    xla::NewFailure failure{{}, error.what(), code};
    return frame->api->fail(&failure);
  };
  try {
    return Run(*frame);
  } catch (const Error& error) {
    return fail(error, error.code() == Code::bad_argument    ? xla::NewFailure::invalid_argument
                       : error.code() == Code::out_of_memory ? xla::NewFailure::resource_exhausted
                                                             : xla::NewFailure::internal);
  } catch (const std::exception& error) {
    return fail(error, xla::NewFailure::internal);
  }
}

}  // namespace

void bind_xla(nb::module_& module) {
  module.def("xla_handlers", [] {
    nb::dict handlers;
    handlers["cpu"] = nb::capsule(reinterpret_cast<void*>(handle_for_xla<run_on_cpu>));
    handlers["CUDA"] = nb::capsule(reinterpret_cast<void*>(handle_for_xla<run_on_gpu>));
    return handlers;
  });
  module.def("offer_to_xla", [](const std::string& symbol, nb::handle kernel) {
    const KernelObject& object = KernelInstance::checked(kernel);
    XlaTargets::all().add(symbol,
                          {object.shared.runtime(), object.callee->kernel, object.shared.gpu()});
  });
}

}  // namespace kerndock::python
