"""The few places where releases of a module differ, for the native providers that stand in for several of them."""

from typing import NamedTuple

from bunraku_agent.host.disk import read_text
from bunraku_agent.providers.base import Context


class Trait(NamedTuple):
    """A behaviour that some releases have. Those have `marker` in `file`, which is a path below the module's `lib`."""

    file: str
    marker: str
    without_the_module: bool

    def holds(self, context: Context) -> bool:
        def look() -> bool:
            texts = (read_text(f"{folder}/{self.file}") for folder in context.setup.plugin_folders)
            text = next(filter(None, texts), None)
            return self.without_the_module if text is None else self.marker in text

        return context.once(self, look)


# concat 10 does, and 7.3 does not.
MATCHES_ONE_OF_SEVERAL_TAGS = Trait("puppet/type/concat_file.rb", "self[:tag].include?", without_the_module=True)
# inifile 5.4 does, and 6.3 does not.
REMOVES_EMPTIED_SECTIONS = Trait("puppet/util/ini_file.rb", "@section_names.delete_at", without_the_module=True)
# inifile up to 6.3 does.
TAKES_THE_FIRST_VALUE = Trait("puppet/util/ini_file.rb", "def update_line(", without_the_module=False)
