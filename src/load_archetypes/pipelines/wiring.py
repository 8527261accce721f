"""Shared by the pipelines' definitions."""

from collections.abc import Callable
from typing import Any

from kedro.pipeline import Node


def step(
    function: Callable[..., Any], inputs: str | list[str] | dict[str, str], outputs: str | list[str]
) -> Node:
    """A node that bears its function's name."""
    return Node(function, inputs, outputs, name=function.__name__)
