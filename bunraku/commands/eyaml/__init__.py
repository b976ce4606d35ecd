"""The parts of `bunraku secret`."""
