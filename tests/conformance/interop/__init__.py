"""The stock agent and `puppetserver ca` against bunraku's server."""
