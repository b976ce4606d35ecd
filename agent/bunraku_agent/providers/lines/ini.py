"""ini_setting and ini_subsetting: a value in an INI file, and one item of such a value."""

import re
from collections.abc import Iterator
from functools import partial

from bunraku_agent.host.checksums import digest
from bunraku_agent.host.disk import initial_mode, to_bytes
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Action, Change, Provider, creation, removal
from bunraku_agent.providers.lines.ini_file import IniFile, Style
from bunraku_agent.providers.releases import REMOVES_EMPTIED_SECTIONS, TAKES_THE_FIRST_VALUE


class _InIniFile(Provider[IniFile]):
    names = ("ruby",)

    def parse(self, given: Attributes) -> None:
        given.raw("name")
        self.absent = given.choice("ensure", ("present", "absent")) == "absent"
        self.section, self.setting = given.line("section") or "", (given.line("setting") or "").strip()
        values = given.texts("value") or []
        if len(values) > 1 and not TAKES_THE_FIRST_VALUE.holds(self.context):
            given.refuse("value", "a single value")
        self.value = values[0] if values else None
        self.show_diff = given.choice("show_diff", ("true", "yes", "md5", "false", "no"), "true")
        self.style = Style(given.line("key_val_separator") or " = ")
        self.path = given.required_path("path")

    def read(self) -> IniFile:
        return IniFile(self.path, self.style)

    def save(self, ini: IniFile, value: str | None) -> None:
        """No value removes the setting."""
        if value is None:
            ini.remove(self.section, self.setting)
            if ini.is_empty(self.section) and REMOVES_EMPTIED_SECTIONS.holds(self.context):
                ini.remove_section(self.section)
        elif self.setting:
            ini.set(self.section, self.setting, value)
        else:
            ini.add_section(self.section)
        ini.file.save(initial_mode(self.path, 0o666))

    def value_change(self, before: str, after: str, action: Action) -> Change:
        """Such files hold passwords, so values are shown only when diffs are."""
        if not self.context.settings.show_diff or self.show_diff in ("false", "no"):
            before = after = "[redacted]"
        elif self.show_diff == "md5":
            before, after = (str(digest("md5", [to_bytes(each)])) for each in (before, after))
        return Change("value", before, after, action)


class IniSetting(_InIniFile):
    refreshable = True

    def parse(self, given: Attributes) -> None:
        super().parse(given)
        self.value = self.value and self.value.strip()
        self.refreshonly, self.makes_section = given.flag("refreshonly"), given.flag("force_new_section_creation", True)
        self.style = self.style._replace(
            prefix=given.text("section_prefix", "["),
            suffix=given.text("section_suffix", "]"),
            indent_char=given.text("indent_char", " "),
            indent_width=given.integer("indent_width"),
        )

    def plan(self, have: IniFile) -> Iterator[Change]:
        return iter(()) if self.refreshonly else self._changes(have, self.value)

    def refresh(self) -> list[Action]:
        if not self.refreshonly:
            return []
        # On a refresh the module writes its value, even if that is none.
        return [change.action for change in self._changes(self.read(), self.value or "")]

    def _changes(self, have: IniFile, value: str | None) -> Iterator[Change]:
        has_section = self.section in have.sections()
        write = partial(self.save, have, value or "")
        if not self.setting:
            # A section alone is made, but never removed.
            if not (self.absent or has_section):
                yield creation(write)
        elif (current := have.get(self.section, self.setting)) is None:
            if not self.absent and (has_section or self.makes_section):
                yield creation(write)
        elif self.absent:
            yield removal(partial(self.save, have, None))
        elif value is not None and value != current:
            yield self.value_change(current, value, write)


class IniSubsetting(_InIniFile):
    def parse(self, given: Attributes) -> None:
        super().parse(given)
        self.between, self.joiner = (
            given.text("subsetting_separator") or " ",
            given.text("subsetting_key_val_separator", ""),
        )
        self.quote = given.choice("quote_char", ("", '"', "'"), "")
        self.exact = given.flag("use_exact_match")
        given.flag("delete_if_empty")  # The module removes a setting that it has emptied whatever this says.
        self.place = given.choice("insert_type", ("start", "end", "before", "after", "index"), "end")
        self.index = given.integer("insert_value", least=-(2**31)) if self.place == "index" else None
        self.neighbour = given.text("insert_value", "")
        self.setting, self.key = given.required("setting"), given.required("subsetting")

    def _is(self, item: str, key: str) -> bool:
        return item == key if self.exact else item.startswith(key + self.joiner)

    def plan(self, have: IniFile) -> Iterator[Change]:
        text, quote = have.get(self.section, self.setting) or "", self.quote
        if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
            text, quote = text[1:-1], text[0]
        # Each character of the separator parts items, but a dot never does.
        items = [item.strip() for item in re.findall(rf"(?:[^{re.escape(self.between)}]|\.)+", text)]
        own, new = [item for item in items if self._is(item, self.key)], f"{self.key}{self.joiner}{self.value or ''}"
        write = partial(self._write, have, quote)
        if own and self.absent:
            yield removal(partial(write, [item for item in items if item not in own]))
        elif own and self.value is not None and own[0] != new:
            current = own[0].removeprefix(self.key + self.joiner)
            yield self.value_change(
                current, self.value, partial(write, [new if item in own else item for item in items])
            )
        elif not own and not self.absent:
            items.insert(self._position(items), new)
            yield creation(partial(write, items))

    def _position(self, items: list[str]) -> int:
        if self.place in ("before", "after"):
            found = (
                index + (self.place == "after") for index, item in enumerate(items) if self._is(item, self.neighbour)
            )
            return next(found, len(items))
        index = len(items) if self.place == "end" else self.index or 0
        return index if index >= 0 else max(len(items) + index + 1, 0)

    def _write(self, ini: IniFile, quote: str, items: list[str]) -> None:
        self.save(ini, quote + self.between.join(items) + quote or None)
