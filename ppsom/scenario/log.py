"""The lines that a run logs, through the standard logger "ppsom"."""

import logging
from functools import partial
from typing import Any

LOGGER = logging.getLogger("ppsom")


def _write(level: int, event: str, **fields: Any) -> None:
    if LOGGER.isEnabledFor(level):
        import structlog  # slow to import, and most runs log nothing

        renderer = structlog.dev.ConsoleRenderer(colors=False, pad_event_to=0)
        structlog.wrap_logger(LOGGER, processors=[renderer]).log(level, event, **fields)


info, warning = partial(_write, logging.INFO), partial(_write, logging.WARNING)
