"""The host's files, accounts, programs and init systems, as providers and facts use them."""
