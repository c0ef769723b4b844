"""Seeded weights for a PyTorch model, with activations of the size that a trained one has."""

import torch
from torch import nn

FITTING_IMAGES = 8


@torch.no_grad()
def randomize_weights(model: nn.Module) -> None:
    """Replaces the libraries' zeros and ones too, which exporters would merge or drop."""
    torch.manual_seed(0)
    for parameter in model.parameters():
        if parameter.dim() > 1:
            parameter.normal_(0, 0.02)  # tokens and embeddings keep this
    for module in model.modules():
        if isinstance(module, nn.Conv2d | nn.Conv3d | nn.Linear):
            module.weight.normal_(0, module.weight[0].numel() ** -0.5)
            if module.bias is not None:
                module.bias.normal_(0, 0.1)
        elif isinstance(module, nn.RNNBase):
            module.reset_parameters()
        elif isinstance(module, nn.LayerNorm):
            module.weight.uniform_(0.6, 1.2)
            module.bias.normal_(0, 0.1)
        elif isinstance(module, nn.BatchNorm2d):
            # The libraries start the last gamma of a residual branch at zero.
            if module.weight.any():
                module.weight.uniform_(0.6, 1.2)
                # With ReLUs that are half off, every layer would magnify rounding errors.
                module.bias.normal_(0.8, 0.3)
            else:
                module.weight.uniform_(0.2, 0.4)
                module.bias.normal_(0, 0.1)


@torch.no_grad()
def fit_batchnorm(model: nn.Module, images: torch.Tensor) -> None:
    """Sets each layer's running statistics to those of the batch."""
    model.eval()
    norms = [module for module in model.modules() if isinstance(module, nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    if norms:
        model(images)
    model.eval()
