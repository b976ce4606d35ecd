"""Where things are, for tests."""

import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUNRAKU = str(Path(sys.executable).with_name("bunraku"))
