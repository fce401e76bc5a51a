import torch


class Scale:
    @staticmethod
    def forward(x, w):
        out = torch.tanh(x) * w
        return out, (x, w)

    @staticmethod
    def backward(dout, cache):
        x, w = cache
        dx = dout * w * (1 - torch.tanh(x) ** 2)
        dw = (dout * torch.tanh(x)).sum(dim=0)
        return dx, dw


def rms(x, w):
    square = x.pow(2).mean(dim=-1, keepdim=True)
    return x / square.sqrt() * w
