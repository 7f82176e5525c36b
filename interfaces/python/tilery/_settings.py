"""Process-wide settings."""

import tilery._core as core


def configure(**settings: str | int) -> None:
    """Sets values as their environment variables would: ``configure(devices="cpu", gpu_memory="2GiB")``."""
    for name, value in settings.items():
        core.set(f"TILERY_{name.upper()}", str(value))


def release_memory() -> None:
    """Gives back Tilery's GPU memory, pinned memory and threads. The next call starts again."""
    core.release_memory()
