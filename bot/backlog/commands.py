from typing import Any

IMPLEMENTATIONS: dict[Any, Any] = {}
