#include "backend/cuda/cuda_graph.hpp"

#include <set>
#include <tuple>
#include <utility>

#include "backend/cuda/cuda_launch.hpp"
#include "backend/cuda/cuda_module.hpp"
#include "backend/cuda/cuda_texture.hpp"
#include "base/sorted.hpp"

namespace kerndock::backend::cuda {
namespace {

/// As a sink it adds nodes to a step until it is instantiated, and after that changes them.
class CudaGraph final : public DeviceGraph, public Sink, public ArraySink {
 public:
  CudaGraph(std::shared_ptr<const Gpu> gpu, std::span<const std::vector<std::size_t>> after,
            const EmitStep& emit)
      : gpu_(std::move(gpu)), driver_(gpu_->driver) {
    const Entered entered(*gpu_);
    graph_ = gpu_->make(
        "creating a graph", [&](CUgraph* graph) { return driver_.cuGraphCreate(graph, 0); },
        driver_.cuGraphDestroy);
    steps_.reserve(after.size());
    for (const std::vector<std::size_t>& earlier : after) {
      step_ = &steps_.emplace_back(Step{{}, ends_of(earlier)});
      emit(steps_.size() - 1, *this);
    }
    executable_ = gpu_->make(
        "instantiating a graph",
        [&](CUgraphExec* made) {
          return driver_.cuGraphInstantiateWithFlags(made, graph_.get(), 0);
        },
        driver_.cuGraphExecDestroy);
  }

  bool update(std::span<const std::size_t> steps, const EmitStep& emit) override {
    const Entered entered(*gpu_);
    for (const std::size_t step : steps) {
      step_ = &steps_[step];
      visited_ = 0;
      emit(step, *this);
      if (spoilt_ || visited_ != step_->nodes.size()) return false;
    }
    return true;
  }

  std::span<const KernelId> run(CUstream stream) const {
    gpu_->check(driver_.cuGraphLaunch(executable_.get(), stream), "replaying a graph");
    return kernels_;
  }

 private:
  /// What can't be changed about a node, once the graph is instantiated.
  struct Form {
    CUgraphNodeType type;
    schema::Geometry::Axes cluster{};
    bool cooperative = false;
    std::tuple<CUarray, CUdeviceptr, std::size_t> array_copy{};  ///< To, from, and the pitch.

    friend bool operator==(const Form&, const Form&) = default;
  };
  struct Step {
    std::vector<std::pair<Form, CUgraphNode>> nodes;  ///< Each waits for the one before.
    std::vector<CUgraphNode> ends;  ///< Its last node; or if it has none, those that it waits for.
  };

  [[nodiscard]] std::vector<CUgraphNode> ends_of(std::span<const std::size_t> steps) const {
    std::vector<CUgraphNode> ends;
    for (const std::size_t step : steps) {
      ends.insert(ends.end(), steps_[step].ends.begin(), steps_[step].ends.end());
    }
    sort_and_drop_repeats(ends);
    return ends;
  }

  void launch(const KernelLaunch& launch) override {
    const auto& kernel = static_cast<const CudaFunction&>(launch.function);
    const auto& [grid, block, cluster, shared, cooperative] = launch.geometry;
    const CUDA_KERNEL_NODE_PARAMS parameters{
        kernel.handle(), grid[0],  grid[1],
        grid[2],         block[0], block[1],
        block[2],        shared,   const_cast<void**>(launch.slots),
        nullptr,         nullptr,  nullptr};
    const std::vector<CUgraphNode> overlapped = kernel.waits_first && !executable_
                                                    ? std::exchange(step_->ends, {})
                                                    : std::vector<CUgraphNode>();
    CUgraphNode added =
        put({CU_GRAPH_NODE_TYPE_KERNEL, cluster, cooperative}, driver_.cuGraphAddKernelNode,
            driver_.cuGraphExecKernelNodeSetParams, &parameters);
    // A step's kernel keeps its name through any change.
    if (added == nullptr) return;
    if (listed_.insert(kernel.id()).second) kernels_.push_back(kernel.id());
    for (CUgraphNode earlier : overlapped) add_programmatic_edge(earlier, added);

    Attributes attributes{};
    for (unsigned i = fill_attributes(launch.geometry, attributes); i-- > 0;) {
      gpu_->check(
          driver_.cuGraphKernelNodeSetAttribute(added, attributes[i].id, &attributes[i].value),
          "adding to a graph");
    }
  }

  void add_programmatic_edge(CUgraphNode from, CUgraphNode to) {
    CUgraphEdgeData edge{};
    edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    gpu_->check(driver_.cuGraphAddDependencies(graph_.get(), &from, &to, &edge, 1),
                "adding to a graph");
  }

  void copy(void* target, const void* source, std::size_t bytes) override {
    CUDA_MEMCPY3D parameters{};
    parameters.srcMemoryType = parameters.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    parameters.srcDevice = to_device(source);
    parameters.dstDevice = to_device(target);
    parameters.WidthInBytes = bytes;
    parameters.Height = parameters.Depth = 1;
    put({CU_GRAPH_NODE_TYPE_MEMCPY}, driver_.cuGraphAddMemcpyNode,
        driver_.cuGraphExecMemcpyNodeSetParams, &parameters, gpu_->context());
  }

  void copy_to_array(const CUDA_MEMCPY3D& copy) override {
    // The driver changes only plain copies, so this one's form is all that there is to it.
    put(
        {.type = CU_GRAPH_NODE_TYPE_MEMCPY,
         .array_copy = {copy.dstArray, copy.srcDevice, copy.srcPitch}},
        driver_.cuGraphAddMemcpyNode, [](auto... /*unchanged*/) { return CUDA_SUCCESS; }, &copy,
        gpu_->context());
  }

  void fill(const Memset& fill) override {
    const CUDA_MEMSET_NODE_PARAMS parameters{
        to_device(fill.target),           fill.pitch, fill.value,
        static_cast<unsigned>(fill.unit), fill.width, fill.rows};
    put({CU_GRAPH_NODE_TYPE_MEMSET}, driver_.cuGraphAddMemsetNode,
        driver_.cuGraphExecMemsetNodeSetParams, &parameters, gpu_->context());
  }

  /// Adds a node and returns it, or else changes the step's next one.
  template <class Add, class Change, class... Parameters>
  CUgraphNode put(const Form& form, Add add, Change change, Parameters... parameters) {
    CUgraphNode node = nullptr;
    if (!executable_) {
      gpu_->check(add(&node, graph_.get(), step_->ends.data(), step_->ends.size(), parameters...),
                  "adding to a graph");
      step_->nodes.emplace_back(form, node);
      step_->ends = {node};
      return node;
    }
    spoilt_ =
        spoilt_ || visited_ >= step_->nodes.size() || step_->nodes[visited_].first != form ||
        change(executable_.get(), step_->nodes[visited_].second, parameters...) != CUDA_SUCCESS;
    ++visited_;
    return nullptr;
  }

  std::shared_ptr<const Gpu> gpu_;
  const Driver& driver_;
  Owned<CUgraph> graph_;
  Owned<CUgraphExec> executable_;
  std::vector<Step> steps_;
  std::vector<KernelId> kernels_;  ///< In the order of their first launches.
  std::set<KernelId> listed_;
  Step* step_ = nullptr;
  std::size_t visited_ = 0;
  bool spoilt_ = false;
};

}  // namespace

std::unique_ptr<DeviceGraph> make_graph(std::shared_ptr<const Gpu> gpu,
                                        std::span<const std::vector<std::size_t>> after,
                                        const EmitStep& emit) {
  return std::make_unique<CudaGraph>(std::move(gpu), after, emit);
}

std::span<const KernelId> launch_graph(const DeviceGraph& graph, CUstream stream) {
  return static_cast<const CudaGraph&>(graph).run(stream);
}

}  // namespace kerndock::backend::cuda
