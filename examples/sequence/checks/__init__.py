"""Attention, an LSTM and captioning, from ready-made shapes alone."""

from typing import Any

import normlab as nl

NAME, TITLE = "sequence", "Sequence models"
N, T, D, H, V = 2, 4, 6, 3, 7  # examples, steps, features, hidden units, words
BATCH, WEIGHTS = (N, T, D), {"w": (D + H, 4 * H), "b": (4 * H,)}


def queries(draw: nl.Draw) -> list[nl.Arguments]:
    return [draw.arrays(q=BATCH, k=BATCH, v=(N, T, H)) | {"causal": c} for c in (False, True)]


def heads(draw: nl.Draw) -> list[nl.Arguments]:
    return [draw.arrays(x=BATCH, w=(D, 3 * D)) | {"heads": count} for count in (2, 3)]


def steps(draw: nl.Draw) -> list[nl.Arguments]:
    return [draw.arrays(x=(N, D), h=(N, H), c=(N, H), **WEIGHTS)]


def sequences(draw: nl.Draw) -> list[nl.Arguments]:
    return [draw.arrays(x=BATCH, h0=(N, H), **WEIGHTS)]


def words(draw: nl.Draw) -> list[nl.Arguments]:  # N T > V, so some word comes twice.
    return [{"words": draw.integers((N, T), 0, V), "table": draw.uniform((V, D))}]


def scores(draw: nl.Draw) -> list[nl.Arguments]:
    mask = draw.alternating(N * T).reshape(N, T) > 0
    return [{"scores": draw.uniform((N, T, V)), "y": draw.integers((N, T), 0, V), "mask": mask}]


def captions(draw: nl.Draw) -> list[nl.Config]:
    params = draw.arrays(table=(V, D), **WEIGHTS, vocab=(H, V))
    padded = draw.integers((9, T), 1, V) * [1, 1, 1, 0]
    return [nl.Config({"words": V, "dim": D, "hidden": H}, params, draw.uniform((9, H)), padded)]


def logits(draw: nl.Draw) -> list[nl.Arguments]:
    spread = 0.1 * draw.uniform((5,), 0, 1) + (0.4, 1.6, 0.2, 0.6, 0)
    return [{"logits": spread, "k": 3, "temperature": 0.5, "rng": draw.generator()}]


def part(name: str, title: str, points: int, inputs: nl.Inputs, of: str, **more: Any) -> Any:
    more |= {"backward": f"{name}_backward", "gradients": of.split()}
    layer = nl.Function(f"{name}_forward", "layers.py", inputs, **more)
    PARTS.append(nl.Part(name, title, points, [nl.values(layer), nl.gradients(layer)]))
    return layer


PARTS: list[nl.Part] = []
attention = part("attention", "Attention", 15, queries, "q k v")
part("multihead", "Multi-head attention", 15, heads, "x w", uses=[attention])
step = part("lstm_step", "An LSTM step", 15, steps, "x h c w b", outputs=["next_h", "next_c"])
lstm = part("lstm", "An LSTM", 15, sequences, "x h0 w b", uses=[step])
embedding = part("embedding", "Embeddings", 5, words, "table")
loss = nl.Function("masked_loss", "layers.py", scores, outputs=["loss"], gradients=["scores"])
model = nl.Model("Captioner", "captioner.py", captions, uses=[embedding, step, lstm, loss])
sample = nl.method_values(model, "sample", lambda draw, config: [{"h0": config.x, "length": 6}])
top_k = nl.Function("top_k_sample", "captioner.py", logits, outputs=["word"])
PARTS += [
    nl.Part("masked_loss", "A masked loss", 10, [nl.values(loss), nl.gradients(loss)]),
    nl.Part("captioner", "Captioning", 10, [nl.loss_values(model), nl.loss_gradients(model)]),
    nl.Part("sample", "Greedy captions", 5, [sample]),
    nl.Part("top_k", "Top-k sampling", 10, [nl.distribution(top_k)]),
]
