"""The certificate authority: signing, autosigning, revocation and renewal."""
