#include "backend/cuda/cuda_graph.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cuda/cuda_launch.hpp"
#include "backend/cuda/cuda_module.hpp"

namespace kerndock::backend::cuda {
namespace {

class CudaGraph final : public DeviceGraph {
 public:
  explicit CudaGraph(std::shared_ptr<const Gpu> gpu) : gpu_(std::move(gpu)), driver_(gpu_->driver) {
    const Entered entered(*gpu_);
    graph_ = gpu_->make(
        "creating a graph", [&](CUgraph* graph) { return driver_.cuGraphCreate(graph, 0); },
        driver_.cuGraphDestroy);
  }

  void add_step(std::span<const std::size_t> after) override {
    std::vector<CUgraphNode> ends;
    for (const std::size_t earlier : after) {
      ends.insert(ends.end(), steps_[earlier].ends.begin(), steps_[earlier].ends.end());
    }
    std::sort(ends.begin(), ends.end());
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    step_ = &steps_.emplace_back(Step{{}, std::move(ends)});
  }

  void revisit(std::size_t step) override {
    end_visit();
    step_ = &steps_[step];
  }

  void launch(const Function& function, const bind::Call& call) override {
    const auto& kernel = static_cast<const CudaFunction&>(function);
    kernel.allow_shared(call.values[schema::slot::shared]);
    kernel.check_cooperative(call);
    if (std::count(names_.begin(), names_.end(), kernel.name()) == 0) {
      names_.push_back(kernel.name());
    }
    const CUDA_KERNEL_NODE_PARAMS parameters{kernel.handle(),
                                             slot_of(call, schema::slot::grid),
                                             slot_of(call, schema::slot::grid + 1),
                                             slot_of(call, schema::slot::grid + 2),
                                             slot_of(call, schema::slot::block),
                                             slot_of(call, schema::slot::block + 1),
                                             slot_of(call, schema::slot::block + 2),
                                             slot_of(call, schema::slot::shared),
                                             parameters_of(call),
                                             nullptr,
                                             nullptr,
                                             nullptr};
    const auto cluster = call.axes(schema::slot::cluster);
    const Form form{
        CU_GRAPH_NODE_TYPE_KERNEL, {cluster[0], cluster[1], cluster[2]}, call.variant->cooperative};
    CUgraphNode added = put(form, driver_.cuGraphAddKernelNode,
                            driver_.cuGraphExecKernelNodeSetParams, &parameters);

    Attributes attributes{};
    for (unsigned i = added != nullptr ? fill_attributes(call, attributes) : 0; i-- > 0;) {
      gpu_->check(
          driver_.cuGraphKernelNodeSetAttribute(added, attributes[i].id, &attributes[i].value),
          "adding to a graph");
    }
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

  void fill(const Fill& fill) override {
    const CUDA_MEMSET_NODE_PARAMS parameters{
        to_device(fill.target),           fill.pitch, fill.value,
        static_cast<unsigned>(fill.unit), fill.width, fill.rows};
    put({CU_GRAPH_NODE_TYPE_MEMSET}, driver_.cuGraphAddMemsetNode,
        driver_.cuGraphExecMemsetNodeSetParams, &parameters, gpu_->context());
  }

  bool finish() override {
    if (executable_) {
      end_visit();
      return !spoilt_;
    }
    step_ = nullptr;
    const Entered entered(*gpu_);
    executable_ = gpu_->make(
        "instantiating a graph",
        [&](CUgraphExec* made) {
          return driver_.cuGraphInstantiateWithFlags(made, graph_.get(), 0);
        },
        driver_.cuGraphExecDestroy);
    return true;
  }

  std::span<const char* const> run(CUstream stream) const {
    gpu_->check(driver_.cuGraphLaunch(executable_.get(), stream), "replaying a graph");
    return names_;
  }

 private:
  /// What can't be changed about a node, once the graph is instantiated.
  struct Form {
    CUgraphNodeType type;
    std::array<std::int64_t, 3> cluster{};
    bool cooperative = false;

    friend bool operator==(const Form&, const Form&) = default;
  };
  struct Step {
    std::vector<std::pair<Form, CUgraphNode>> nodes;  ///< Each waits for the one before.
    std::vector<CUgraphNode> ends;  ///< Its last node; or if it has none, those that it waits for.
  };

  /// Adds a node and returns it, or else changes the next one of the step that is being revisited.
  template <class Add, class Change, class... Parameters>
  CUgraphNode put(const Form& form, Add add, Change change, Parameters... parameters) {
    const Entered entered(*gpu_);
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

  void end_visit() {
    if (step_ != nullptr && visited_ != step_->nodes.size()) spoilt_ = true;
    step_ = nullptr;
    visited_ = 0;
  }

  std::shared_ptr<const Gpu> gpu_;
  const Driver& driver_;
  Owned<CUgraph> graph_;
  Owned<CUgraphExec> executable_;
  std::vector<Step> steps_;
  std::vector<const char*> names_;
  Step* step_ = nullptr;
  std::size_t visited_ = 0;
  bool spoilt_ = false;
};

}  // namespace

std::unique_ptr<DeviceGraph> make_graph(std::shared_ptr<const Gpu> gpu) {
  return std::make_unique<CudaGraph>(std::move(gpu));
}

std::span<const char* const> launch_graph(const DeviceGraph& graph, CUstream stream) {
  return static_cast<const CudaGraph&>(graph).run(stream);
}

}  // namespace kerndock::backend::cuda
