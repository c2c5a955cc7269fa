#include "export_buffer.hpp"

#include <algorithm>

#include "convert.hpp"
#include "kerndock/dlpack.hpp"

namespace kerndock::python {
namespace {

/// A buffer that another library has taken.
template <class Tensor>
struct Loan {
  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  /// The library lets go as soon as its work is queued, so the memory must wait for that.
  ~Loan() {
    try {
      if (consumer) consumer->claim(buffer);
    } catch (const Error&) {
      // The device has faulted, or a stream is being captured: there is no work to wait for.
    }
  }

  Tensor tensor{};
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  std::shared_ptr<PyObject> stream_owner;
  AnyBuffer buffer;
  std::optional<Stream> consumer;
};

/// A vector's lanes, and a struct's bytes, are one more dimension.
template <class Tensor>
void describe_in(Loan<Tensor>& loan, const BufferObject& source) {
  const AnyBuffer& buffer = loan.buffer = source.buffer;
  const Element element =
      buffer.type().element == Element::bytes ? Element::u8 : buffer.type().element;
  const auto* lane =
      std::find_if(detail::dlpack_elements.begin(), detail::dlpack_elements.end(),
                   [&](const detail::DlpackElement& known) { return known.element == element; });
  if (lane == detail::dlpack_elements.end()) {
    refuse("wrong dtype: DLPack has no " + to_string(buffer.type()));
  }
  const std::int64_t lanes = buffer.type().size / (lane->bits / 8);
  loan.shape.assign(buffer.shape().begin(), buffer.shape().end());
  for (const std::int64_t stride : buffer.layout().strides()) {
    loan.strides.push_back(stride * lanes);
  }
  if (lanes > 1) {
    loan.shape.push_back(lanes);
    loan.strides.push_back(1);
  }
  loan.tensor.dl_tensor = {buffer.data(),
                           device_of(source),
                           static_cast<int>(loan.shape.size()),
                           {lane->code, lane->bits, 1},
                           loan.shape.data(),
                           loan.strides.data(),
                           0};
}

template <class Tensor>
void order_with(nb::handle stream, Loan<Tensor>& loan, const BufferObject& source) {
  constexpr std::intptr_t unordered = -1;
  constexpr std::intptr_t per_thread = 2;
  std::intptr_t handle = 0;
  if (!stream.is_none() && !try_convert(stream, handle)) {
    refuse("stream must be an integer or None, but is " + describe(stream));
  }
  if (handle == unordered) return;
  if (device_of(source).device_type == kDLCPU) {
    const WithoutGil released;
    const Runtime& runtime = source.shared.runtime();
    // Isolated calls may still be writing it.
    if (runtime.describe_device(source.device).asynchronous) {
      runtime.stream({source.device}).claim(loan.buffer);
    }
    return;
  }
  // Any thread may end the loan. Every thread's default stream is ordered with the legacy one.
  if (handle == per_thread) handle = 0;
  loan.stream_owner = share(helper("_arrays", "owner_of")(handle));
  const WithoutGil released;
  void* native = reinterpret_cast<void*>(handle);  // NOLINT(performance-no-int-to-ptr)
  loan.consumer = source.shared.runtime().adopt_stream(native, source.device);
  loan.consumer->claim(loan.buffer);
}

template <class Tensor>
nb::object lend(const BufferObject& source, nb::handle stream) {
  constexpr bool versioned = std::same_as<Tensor, VersionedTensor>;
  static constexpr const char* name = versioned ? VersionedTensor::capsule : unversioned_capsule;
  auto loan = std::make_unique<Loan<Tensor>>();
  describe_in(*loan, source);
  order_with(stream, *loan, source);
  if constexpr (versioned) {
    loan->tensor.flags = source.buffer.writable() ? 0 : VersionedTensor::read_only;
  }
  loan->tensor.manager_ctx = loan.get();
  loan->tensor.deleter = [](Tensor* tensor) {
    const std::unique_ptr<Loan<Tensor>> ended(static_cast<Loan<Tensor>*>(tensor->manager_ctx));
  };
  // A consumer renames the capsule, and then it calls the deleter itself.
  PyObject* capsule = PyCapsule_New(&loan->tensor, name, [](PyObject* unused) {
    if (PyCapsule_IsValid(unused, name) == 0) return;
    auto* tensor = static_cast<Tensor*>(PyCapsule_GetPointer(unused, name));
    tensor->deleter(tensor);
  });
  if (capsule == nullptr) throw nb::python_error();
  std::ignore = loan.release();
  return nb::steal(capsule);
}

}  // namespace

DLDevice device_of(const BufferObject& buffer) {
  const std::int32_t gpu = ArrayView::gpu_of(buffer.device);
  return gpu == ArrayView::on_host ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, gpu};
}

nb::object export_buffer(const BufferObject& buffer, nb::handle stream, bool versioned) {
  if (versioned) return lend<VersionedTensor>(buffer, stream);
  if (!buffer.buffer.writable()) {
    throw nb::buffer_error("only DLPack 1 can say that a buffer is read-only");
  }
  return lend<DLManagedTensor>(buffer, stream);
}

}  // namespace kerndock::python
