"""Reading the system's SANE configuration."""

import os
from pathlib import Path

SYSTEM_FOLDERS = ("/etc/sane.d", "/usr/local/etc/sane.d", "/opt/homebrew/etc/sane.d")


def enabled_backends() -> set[str]:
    return set(config_lines(*config_files("dll.conf")[:1], *config_files("dll.d/*")))


def config_files(pattern: str) -> list[Path]:
    """Matching files, in the order in which SANE looks for them."""
    folders = os.environ.get("SANE_CONFIG_DIR", "").split(os.pathsep)
    if not folders[-1]:
        folders[-1:] = SYSTEM_FOLDERS
    return [path for folder in folders for path in sorted(Path(folder).glob(pattern)) if path.is_file()]


def config_lines(*paths: Path) -> list[str]:
    """Return the lines of these files, without comments."""
    lines = (line for path in paths for line in path.read_text(errors="replace").splitlines())
    return [line.partition("#")[0].strip() for line in lines]
