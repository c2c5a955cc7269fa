#include "graph/belongings.hpp"

#include <utility>

#include "base/fail.hpp"

namespace kerndock::graph {

template <class Thing>
void Belongings::replace(Held<Thing>& held, Thing thing, const memory::Touch& touch) {
  if (!held.thing) {
    held.touch = touches_.size();
    touches_.emplace_back();
  }
  touches_[held.touch] = touch;
  held.thing = std::move(thing);
}

class Belongings::NodeTextures final : public memory::TextureSource {
 public:
  NodeTextures(Belongings& all, OfNode& node, memory::Pool& pool)
      : all_(all), node_(node), pool_(pool) {}

  const backend::Texture& texture_for(const backend::TexturePlan& plan) override {
    if (count_ == node_.textures.size()) node_.textures.emplace_back();
    Held<memory::KeptTexture>& held = node_.textures[count_++];
    if (held.thing && held.thing->plan.sampled == plan.sampled) return *held.thing->texture;
    const memory::KeptTexture made(pool_, plan, false);
    all_.replace(held, made, made.touch());
    return *made.texture;
  }

 private:
  Belongings& all_;
  OfNode& node_;
  memory::Pool& pool_;
  std::size_t count_ = 0;
};

void Belongings::reserve_scratch(std::size_t node, const command::Command& command,
                                 command::Executor& executor) {
  const std::size_t bytes = command.effects().scratch_bytes;
  Held<std::shared_ptr<Allocation>>& scratch = nodes_[node].scratch;
  if (scratch.thing && bytes <= (*scratch.thing)->bytes()) return;
  const std::shared_ptr<Allocation> larger =
      with_context(command.name(), [&] { return executor.allocate(bytes); });
  replace(scratch, larger,
          {larger.get(), memory::ByteRange::everything(), memory::Access::write, "its scratch"});
}

memory::ByteRange Belongings::scratch_of(std::size_t node) const {
  const std::optional<std::shared_ptr<Allocation>>& scratch = nodes_[node].scratch.thing;
  return scratch ? memory::ByteRange::of((*scratch)->data(), (*scratch)->bytes())
                 : memory::ByteRange{};
}

void Belongings::emit(std::size_t node, command::Command& command, memory::Pool& pool,
                      backend::Sink& sink) {
  const std::optional<std::shared_ptr<Allocation>>& scratch = nodes_[node].scratch.thing;
  NodeTextures textures(*this, nodes_[node], pool);
  command.emit(sink, scratch ? command::writable((*scratch)->data()) : nullptr, textures);
}

}  // namespace kerndock::graph
