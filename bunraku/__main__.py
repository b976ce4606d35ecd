import sys

from bunraku.cli import program

sys.exit(program())
