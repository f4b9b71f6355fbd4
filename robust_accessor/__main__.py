"""Compile every kernel ahead of its first use, on all cores: ``python -m robust_accessor``."""

from ._engine.compiling_ahead import compile_all

if __name__ == "__main__":
    compile_all()
