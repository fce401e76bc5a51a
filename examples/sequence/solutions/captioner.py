"""A model that writes captions, and a way to sample its words."""

import numpy as np

from .layers import (
    embedding_backward,
    embedding_forward,
    lstm_backward,
    lstm_forward,
    lstm_step_forward,
    masked_loss,
    softmax,
)

Array = np.ndarray

PADDING, START = 0, 1


class Captioner:
    """Embeds words by `table`, runs an LSTM with `w` and `b`, and scores words by h @ `vocab`."""

    def __init__(self, words: int, dim: int, hidden: int) -> None:
        rng = np.random.default_rng(0)
        self.params = {
            "table": rng.normal(0, 0.1, (words, dim)),
            "w": rng.normal(0, 0.1, (dim + hidden, 4 * hidden)),
            "b": np.zeros(4 * hidden),
            "vocab": rng.normal(0, 0.1, (hidden, words)),
        }

    def loss(self, h0: Array, captions: Array) -> tuple[float, dict[str, Array]]:
        """Return (loss, grads), for the features h0 (N, H) of images, and captions (N, T).

        Each word but the last predicts the next, by masked_loss. To predict PADDING costs nothing.
        """
        # BEGIN SOLUTION
        params, targets = self.params, captions[:, 1:]
        x, embedding_cache = embedding_forward(captions[:, :-1], params["table"])
        h, lstm_cache = lstm_forward(x, h0, params["w"], params["b"])
        mask = targets != PADDING
        loss, dscores = masked_loss(h @ params["vocab"], targets, mask)
        dx, _, dw, db = lstm_backward(dscores @ params["vocab"].T, lstm_cache)
        dtable = embedding_backward(dx, embedding_cache)
        dvocab = np.einsum("nth,ntv->hv", h, dscores)
        return loss, {"table": dtable, "w": dw, "b": db, "vocab": dvocab}
        # END SOLUTION

    def sample(self, h0: Array, length: int) -> Array:
        """Return the (N, length) words that follow START, taking the best score at each step."""
        # BEGIN SOLUTION
        params, h, c = self.params, h0, np.zeros_like(h0)
        word, words = np.full(len(h0), START), []
        for _ in range(length):
            x, _ = embedding_forward(word, params["table"])
            h, c, _ = lstm_step_forward(x, h, c, params["w"], params["b"])
            word = np.argmax(h @ params["vocab"], axis=1)
            words.append(word)
        return np.stack(words, axis=1)
        # END SOLUTION


def top_k_sample(logits: Array, k: int, temperature: float, rng: np.random.Generator) -> int:
    """Draw the index of one of the k largest logits (V,), by softmax(those / temperature)."""
    # BEGIN SOLUTION
    best = np.argsort(logits)[-k:]
    probs = softmax(logits[best] / temperature)
    return rng.choice(best, p=probs)
    # END SOLUTION
