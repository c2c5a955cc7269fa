"""Trains a tiny transformer to continue sequences, with the bundled nn plugin's layers.

python train.py            # on a GPU if there is one
python train.py --plain    # the same model, in plain PyTorch
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

import kerndock

TOKENS, LENGTH, WIDTH, HEADS, BATCH = 32, 16, 32, 2, 8


@dataclass(frozen=True)
class Layers:
    rmsnorm: Callable[..., Tensor]
    layernorm: Callable[..., Tensor]
    softmax: Callable[..., Tensor]
    silu_mul: Callable[..., Tensor]
    rotary: Callable[..., Tensor]


def kerndock_layers() -> Layers:
    names = "rmsnorm", "layernorm", "softmax", "silu_mul", "rotary"
    return Layers(*(kerndock.torch.op(f"nn.{name}") for name in names))


def plain_layers() -> Layers:
    def rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        (low, high), cos, sin = x.chunk(2, -1), cos[:, None], sin[:, None]
        return torch.cat([low * cos - high * sin, high * cos + low * sin], -1)

    return Layers(
        lambda x, weight: functional.rms_norm(x, weight.shape, weight, eps=1e-5),
        lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
        lambda x: x.softmax(-1),
        lambda gate, up: functional.silu(gate) * up,
        rotary,
    )


class Block(nn.Module):
    def __init__(self, layers: Layers) -> None:
        super().__init__()
        self.layers = layers
        self.attention_norm = nn.Parameter(torch.ones(WIDTH))
        self.mlp_norm = nn.Parameter(torch.ones(WIDTH))
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.gate_and_up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor, mask: Tensor) -> Tensor:
        layers = self.layers
        qkv = self.qkv(layers.rmsnorm(x, self.attention_norm))
        q, k, v = qkv.unflatten(-1, (3, HEADS, -1)).unbind(2)
        q, k = layers.rotary(q, cos, sin), layers.rotary(k, cos, sin)
        scores = torch.einsum("bthd,bshd->bhts", q, k) * q.shape[-1] ** -0.5
        mixed = torch.einsum("bhts,bshd->bthd", layers.softmax(scores + mask), v)
        x = x + self.mix(mixed.flatten(2))
        gate, up = self.gate_and_up(layers.rmsnorm(x, self.mlp_norm)).chunk(2, -1)
        return x + self.down(layers.silu_mul(gate, up))


class Transformer(nn.Module):
    def __init__(self, layers: Layers, depth: int) -> None:
        super().__init__()
        self.layers = layers
        self.embedding, self.head = nn.Embedding(TOKENS, WIDTH), nn.Linear(WIDTH, TOKENS)
        self.blocks = nn.ModuleList(Block(layers) for _ in range(depth))
        self.weight, self.bias = nn.Parameter(torch.ones(WIDTH)), nn.Parameter(torch.zeros(WIDTH))
        angles = torch.outer(torch.arange(LENGTH), torch.logspace(0, -3, WIDTH // HEADS // 2))
        self.cos, self.sin = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())
        self.mask = nn.Buffer(torch.full((LENGTH, LENGTH), -torch.inf).triu(1))

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens)
        for block in self.blocks:
            x = block(x, self.cos, self.sin, self.mask)
        return self.head(self.layers.layernorm(x, self.weight, self.bias))


def sequences() -> Tensor:
    """Each counts up from some start in steps of its own, which only attention can find."""
    start, step = torch.randint(TOKENS, (BATCH, 1)), torch.randint(1, 4, (BATCH, 1))
    return (start + step * torch.arange(LENGTH + 1)) % TOKENS


def losses(layers: Layers, device: str, steps: int, depth: int, compiled: bool) -> Iterator[float]:
    torch.manual_seed(0)
    batches = [sequences().to(device) for _ in range(steps)]
    model = Transformer(layers, depth).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-2)
    predict = torch.compile(model, fullgraph=True) if compiled else model
    for tokens in batches:
        loss = functional.cross_entropy(predict(tokens[:, :-1]).transpose(1, 2), tokens[:, 1:])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        yield loss.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--plain", action="store_true", help="use PyTorch's own layers")
    parser.add_argument("--eager", action="store_true", help="don't use torch.compile")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--depth", type=int, default=2)
    given = parser.parse_args()
    layers = plain_layers() if given.plain else kerndock_layers()
    device = kerndock.default_runtime().device if torch.cuda.is_available() else "cpu"
    for step, loss in enumerate(losses(layers, device, given.steps, given.depth, not given.eager)):
        print(f"step {step}: loss {loss:.4f}")


if __name__ == "__main__":
    main()
