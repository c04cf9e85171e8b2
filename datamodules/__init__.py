"""LightningDataModules, with perturbation on the fly."""

from .text import TextDataModule

__all__ = ["TextDataModule"]
