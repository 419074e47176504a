"""Lets a notebook complete and show the keywords that a function takes as `**options`."""

import inspect
from collections.abc import Callable
from typing import Any, get_args


def shows_keywords[Function: Callable[..., Any]](function: Function) -> Function:
    """Spells out a last parameter of the form `**options: Unpack[SomeTypedDict]` in the function's signature."""
    signature = inspect.signature(function)
    *parameters, options = signature.parameters.values()
    (keywords,) = get_args(options.annotation)
    for name, annotation in keywords.__annotations__.items():
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return function
