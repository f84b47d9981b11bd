from tests.dashboard.conftest import visit
from tests.shell.conftest import home, shell

__all__ = ["home", "shell", "visit"]
