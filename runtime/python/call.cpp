#include "call.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "convert.hpp"
#include "our_stream.hpp"
#include "recording.hpp"
#include "their_streams.hpp"
#include "tuning.hpp"
#include "values.hpp"

namespace kerndock::python {
namespace {

/// Chooses a call's stream, allocates the outputs that it leaves out, and queues it.
class PythonCall {
 public:
  [[gnu::always_inline]] PythonCall(const SharedRuntime& shared, StreamObject* stream,
                                    const std::shared_ptr<const Callee>& callee, Given given,
                                    bool is_op = false)
      : shared_(shared),
        callee_(callee),
        stream_(stream),
        is_op_(is_op),
        values_(shared, given.positional.size() + given.count_keywords()) {
    static PyObject* const launch_type = nb::type<Launch>().ptr();
    std::span<PyObject* const> positional = given.positional;
    if (!is_op && !positional.empty() && nb::handle(positional[0]).type().ptr() == launch_type) {
      launch_ = &ready<Launch>(positional[0]);
      positional = positional.subspan(1);
    }
    for (PyObject* value : positional) values_.add(value);
    for (std::size_t i = 0, keywords = given.count_keywords(); i < keywords; ++i) {
      add(text_of(PyTuple_GetItem(given.keywords, static_cast<Py_ssize_t>(i))),
          positional.data()[positional.size() + i]);
    }
    if (is_op) values_.leave_out_outputs(*callee);
  }

  nb::object run() {
    if (Recording::innermost() != nullptr) join_recording();
    prepare();
    if (!values_.arrays.empty() && !is_op_) check_is_not_traced();
    if (is_op_ || values_.has_none ||
        callee_->may_lack_a_buffer(values_.arguments(), values_.numbers)) {
      return run_with_outputs();
    }
    queue(values_.arguments());
    return nb::none();
  }

  [[nodiscard]] nb::list names() const {
    const auto places = callee_->places_of(values_.arguments());
    nb::list all;
    for (std::size_t index = 0; index + callee_->outs.size() < places->size(); ++index) {
      all.append(to_str((*places)[index].name));
    }
    return all;
  }

  nb::dict outputs();
  TuneReport tune(const TuneOptions& options);

 private:
  /// Another library's stream that the caller has named. Its GPU may not be known.
  struct NamedStream {
    void* native;
    std::int32_t gpu;
  };

  [[gnu::always_inline]] void add(std::string_view keyword, nb::handle value) {
    if (keyword == "stream" && !is_op_ && !callee_->has_name(keyword)) return name_stream(value);
    values_.add_keyword(callee_.get(), keyword, value);
  }

  [[gnu::always_inline]] void prepare() {
    values_.settle_all(*callee_);
    if (!values_.arrays.empty()) find_gpu_array();
  }

  [[gnu::noinline]] void name_stream(nb::handle stream) {
    if (stream.is_none()) return;
    if (stream_ != nullptr) refuse(callee_->name + ": Stream.dispatch takes no other stream");
    if (!nb::isinstance<StreamObject>(stream)) {
      named_ = {to_pointer(helper("_arrays", "handle_of")(stream)),
                nb::cast<std::int32_t>(helper("_arrays", "gpu_of")(stream))};
      return;
    }
    stream_ = &ready<StreamObject>(stream);
    if (!stream_->shared.is(shared_)) refuse(callee_->name + ": the stream is of another runtime");
  }

  /// A call that names none of our streams goes to the graph that is being recorded.
  [[gnu::noinline]] void join_recording() {
    recording_ = stream_ != nullptr ? Recording::on(*stream_) : Recording::innermost();
    if (recording_ == nullptr) return;
    stream_ = &recording_->stream;
    if (stream_->shared.is(shared_)) return;
    refuse(callee_->name +
               ": a graph of another Runtime is being recorded, which can't hold this "
               "call; give it a stream of its own runtime to have it run now",
           Code::not_recordable);
  }

  /// A tracer would run the call once, and leave it out of what it records.
  void check_is_not_traced() const {
    const auto found =
        std::find_if(values_.arrays.begin(), values_.arrays.end(),
                     [](const Array& array) { return !array.kind->watchers.empty(); });
    if (found == values_.arrays.end()) return;
    for (const nb::handle is_watching : found->kind->watchers) {
      if (!is_watching().is(Py_True)) continue;
      found->kind->library.attr("check_is_not_traced")(to_str(callee_->name));
      return;
    }
  }

  /// To copy a library's host array beside its GPU's would hide a forgotten `.cuda()`.
  void find_gpu_array() {
    const auto found =
        std::find_if(values_.arrays.begin(), values_.arrays.end(), std::mem_fn(&Array::is_on_gpu));
    if (found == values_.arrays.end()) return;
    gpu_array_ = &*found;
    for (const Array& array : values_.arrays) {
      if (array.is_on_gpu() || !array.kind->by_dlpack ||
          !array.kind->library.is(found->kind->library)) {
        continue;
      }
      const auto place = std::find_if(
          values_.arguments().begin(), values_.arguments().end(),
          [&](const Argument& argument) { return argument.layout == &array.view.layout; });
      if (place == values_.arguments().end()) continue;
      callee_->refuse_argument(values_.arguments(), place - values_.arguments().begin(),
                               "wrong device: it is on the CPU, but others are on " +
                                   ArrayView::device_of(found->view.gpu));
    }
  }

  /// A call follows its arrays or its stream to their GPU, unless the runtime was told to use none.
  [[nodiscard]] std::int32_t gpu() const {
    if (stream_ != nullptr) return stream_->gpu;
    if (shared_.gpu() == ArrayView::on_host) return ArrayView::on_host;
    if (gpu_array_ != nullptr) return gpu_array_->view.gpu;
    return named_ && named_->gpu >= 0 ? named_->gpu : shared_.gpu();
  }

  /// Runs `action`, without the GIL, on a stream of ours on the call's device.
  template <class Action>
  decltype(auto) use_stream(const Action& action) {
    if (stream_ != nullptr) return stream_->use(action);
    const WithoutGil released;
    return use_our_stream(shared_.runtime(), shared_.gpu(), gpu(), action);
  }

  void dispatch(Stream& stream, std::span<const Argument> arguments) const {
    stream.dispatch_list(callee_->kernel, *launch_, arguments);
  }

  void queue(std::span<const Argument> arguments) {
    if (recording_ != nullptr) return record(arguments);
    if (!values_.arrays.empty() || named_) return queue_with_theirs(arguments);
    use_stream([&](Stream& stream) { dispatch(stream, arguments); });
  }

  [[gnu::noinline]] void record(std::span<const Argument> arguments) {
    const auto places = callee_->places_of(arguments);
    use_stream([&](Stream& stream) { dispatch(stream, arguments); });
    const std::size_t call = recording_->calls.add(callee_);
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      recording_->calls.put(call, (*places)[index], arguments[index],
                            values_.array_of(arguments[index]));
    }
  }

  /// A call that is refused has written nothing, but one that fails later may have.
  [[gnu::noinline]] void queue_with_theirs(std::span<const Argument> arguments) {
    try {
      queue_among_their_streams(arguments);
    } catch (const Error& error) {
      if (error.code() == Code::kernel_failed || error.code() == Code::interrupted ||
          error.code() == Code::device_fault) {
        note_writes();
      }
      throw;
    }
    note_writes();
  }

  void queue_among_their_streams(std::span<const Argument> arguments) {
    TheirStreams theirs;
    if (named_) add_named_stream(theirs);
    for (const Array& array : values_.arrays) theirs.add(array, gpu());
    if (stream_ == nullptr && theirs.is_one()) {
      const WithoutGil released;
      return shared_.runtime().dispatch_on(theirs.first(), gpu(), callee_->kernel, *launch_,
                                           arguments);
    }
    use_stream(
        [&](Stream& stream) { theirs.around(stream, [&] { dispatch(stream, arguments); }); });
  }

  void add_named_stream(TheirStreams& theirs) const {
    const bool on_cpu = gpu() == ArrayView::on_host;
    if (named_->gpu >= 0 ? named_->gpu != gpu() : on_cpu && named_->native != nullptr) {
      refuse(callee_->name + ": wrong device: the stream is not on " + ArrayView::device_of(gpu()));
    }
    if (!on_cpu) theirs.add(named_->native);
  }

  /// Nothing has seen the outputs that the call allocated, so it passes over those.
  void note_writes() const {
    const auto minds = [](const Array& array) { return array.kind->write_noter.is_valid(); };
    if (std::none_of(values_.arrays.begin(), values_.arrays.end(), minds)) return;
    const std::span<const Argument> arguments = values_.arguments();
    const auto places = callee_->places_of(arguments);
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const Array* array =
          (*places)[index].is_written() ? values_.array_of(arguments[index]) : nullptr;
      if (array != nullptr) array->note_write();
    }
  }

  [[gnu::noinline]] nb::object run_with_outputs() {
    CallPlan plan = use_stream([&](Stream& stream) {
      return is_op_ ? stream.plan_op(callee_->kernel, values_.arguments())
                    : stream.plan(callee_->kernel, *launch_, values_.arguments());
    });
    boost::container::small_vector<nb::object, 4> outputs;
    for (const auto& [index, type, shape] : plan.outputs) {
      const std::string_view name = plan.arguments[index].name;
      plan.arguments[index] = allocate(type, shape, outputs.emplace_back());
      plan.arguments[index].name = name;
    }
    queue(plan.arguments);
    if (outputs.size() <= 1) return outputs.empty() ? nb::none() : outputs.front();
    nb::list all;
    for (const nb::object& output : outputs) all.append(output);
    return nb::tuple(all);
  }

  /// Of the kind of the first argument on a GPU, or else of the first that is an array.
  Argument allocate(Type type, const Shape& shape, nb::object& output) {
    const Array* like = gpu_array_;
    if (like == nullptr && !values_.has_buffer) {
      const auto found = std::find_if(values_.arrays.begin(), values_.arrays.end(),
                                      [](const Array& array) { return array.kind->makes_arrays; });
      like = found != values_.arrays.end() ? &*found : nullptr;
    } else if (like == nullptr || !like->kind->makes_arrays) {
      AnyBuffer buffer = use_stream([&](Stream& stream) { return stream.allocate(type, shape); });
      output = nb::cast(BufferObject{shared_, std::move(buffer), ArrayView::device_of(gpu())});
      return Argument::device(nb::inst_ptr<BufferObject>(output)->buffer);
    }
    const Array& made = values_.arrays.emplace_back(make_array(like, type, shape));
    output = made.source;
    return Argument::array(made.view);
  }

  const SharedRuntime& shared_;
  const std::shared_ptr<const Callee>& callee_;
  Recording* recording_ = nullptr;
  StreamObject* stream_;
  bool is_op_;
  std::optional<NamedStream> named_;
  const Launch* launch_ = &detail::no_launch;
  const Array* gpu_array_ = nullptr;
  Values values_;
};

nb::dict PythonCall::outputs() {
  prepare();
  nb::dict all;
  for (const OutputInfo& output : use_stream([&](Stream& stream) {
         return stream.outputs_list(callee_->kernel, *launch_, values_.arguments());
       })) {
    const bool has_gaps = !Layout(output.shape, output.strides).contiguous();
    all[to_str(output.name)] = helper("_placeholder", "Placeholder")(
        to_tuple(output.shape), to_str(to_string(output.type)),
        has_gaps ? nb::object(to_tuple(output.strides)) : nb::none());
  }
  return all;
}

TuneReport PythonCall::tune(const TuneOptions& options) {
  if (launch_ != &detail::no_launch) {
    refuse(callee_->name + ": a call that gives its own geometry is never tuned", Code::bad_launch);
  }
  prepare();
  TheirStreams theirs;
  if (named_) add_named_stream(theirs);
  for (const Array& array : values_.arrays) theirs.add(array, gpu());
  TuneReport report;
  use_stream([&](Stream& stream) {
    theirs.around(
        stream, [&] { report = stream.tune_list(callee_->kernel, options, values_.arguments()); });
  });
  return report;
}

}  // namespace

nb::object call(const SharedRuntime& shared, StreamObject* stream,
                const std::shared_ptr<const Callee>& callee, Given given) {
  return PythonCall(shared, stream, callee, given).run();
}

nb::object call_op(const SharedRuntime& shared, const std::shared_ptr<const Callee>& callee,
                   Given given) {
  return PythonCall(shared, nullptr, callee, given, true).run();
}

[[gnu::cold]] nb::object names_in_op(const SharedRuntime& shared,
                                     const std::shared_ptr<const Callee>& callee, Given given) {
  return PythonCall(shared, nullptr, callee, given, true).names();
}

[[gnu::cold]] nb::object tune(const SharedRuntime& shared, StreamObject* stream,
                              const std::shared_ptr<const Callee>& callee, Given given) {
  TuneOptions options;
  if (!given.positional.empty() && is_tune_options(given.positional[0])) {
    options = to_tune_options(given.positional[0]);
    given.positional = given.positional.subspan(1);
  }
  const TuneReport report = PythonCall(shared, stream, callee, given).tune(options);
  if (report.was_interrupted) throw Error(Code::interrupted, "interrupted");
  return to_tune_report(report);
}

[[gnu::cold]] nb::object outputs_of(const SharedRuntime& shared, StreamObject* stream,
                                    const std::shared_ptr<const Callee>& callee, Given given) {
  return PythonCall(shared, stream, callee, given).outputs();
}

}  // namespace kerndock::python
