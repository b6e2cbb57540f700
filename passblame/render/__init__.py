"""Shows a verdict in a terminal, and writes it to a folder."""

from passblame.render.bundle import prepare_out, write_bundle
from passblame.render.text import terminal

__all__ = ["prepare_out", "terminal", "write_bundle"]
