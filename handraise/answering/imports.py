"""Finding the functions that a config names."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from handraise.core.errors import ConfigError


def load_function(function: Any, folder: Path | None) -> Any:
    """Import "module:function", looking beside the config first. Anything else is the function already."""
    if not isinstance(function, str):
        return function
    if folder is not None and str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        return pkgutil.resolve_name(function)
    except Exception as error:  # The module is the user's, and may raise anything.
        raise ConfigError(
            f"{function!r} cannot be imported ({type(error).__name__}: {error}). "
            "Put the module beside the config file, or install it."
        ) from error
