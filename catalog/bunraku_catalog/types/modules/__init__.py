"""Types that come from modules. A definition on the module path wins over these."""
