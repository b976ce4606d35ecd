"""`bunraku validate`: finding every error in some code."""
