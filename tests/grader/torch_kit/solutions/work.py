import torch


class Scale:
    @staticmethod
    def forward(x, w):
        # BEGIN SOLUTION
        out = torch.tanh(x) * w
        return out, (x, w)
        # END SOLUTION

    @staticmethod
    def backward(dout, cache):
        # BEGIN SOLUTION
        x, w = cache
        dx = dout * w * (1 - torch.tanh(x) ** 2)
        dw = (dout * torch.tanh(x)).sum(dim=0)
        return dx, dw
        # END SOLUTION


def rms(x, w):
    # BEGIN SOLUTION
    square = x.pow(2).mean(dim=-1, keepdim=True)
    return x / square.sqrt() * w
    # END SOLUTION


def twice(x, w):
    # BEGIN SOLUTION
    first, first_cache = Scale.forward(x, w)
    second, _ = Scale.forward(first + 1, w)
    dx, _ = Scale.backward(second, first_cache)
    return dx + second
    # END SOLUTION


def slope(x, w):
    # BEGIN SOLUTION
    x = x.clone().requires_grad_()
    out = rms(x * 2, w)
    return torch.autograd.grad(out.sin().sum(), x)[0]
    # END SOLUTION


def curve(x, w):
    # BEGIN SOLUTION
    x = x.clone().requires_grad_()
    return torch.autograd.grad(rms(x, w).cos().sum(), x)[0]
    # END SOLUTION
