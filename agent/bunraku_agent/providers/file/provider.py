"""file: a file, directory or link, with its content, owner and mode."""

import os
import shutil
import stat
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator
from functools import partial

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host import accounts, processes
from bunraku_agent.host.checksums import DIGESTS, TIMES, Checksum, checksum_of, digest
from bunraku_agent.host.diffs import unified_diff
from bunraku_agent.host.disk import (
    Permissions,
    chunks_of,
    initial_mode,
    replace_file,
    require_folder,
    staging,
    status_of,
    to_bytes,
)
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.base import Change, Passive, Provider
from bunraku_agent.providers.file import selinux, tree
from bunraku_agent.providers.file.inverse import FileInverse
from bunraku_agent.providers.file.modes import MODE_PATTERN, wanted_mode
from bunraku_agent.providers.file.properties import properties_of
from bunraku_agent.providers.sources import SOURCE_PATTERN, Query, kind_of
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Resource
from bunraku_catalog.values import Binary
from bunraku_catalog.wire import Json

_ENSURE = ("absent", "present", "file", "directory", "link")
_SECRET_CONTENT = ("content", "source")


def read_content(given: Attributes) -> bytes | None:
    content = given.raw("content")
    if content is not None and not isinstance(content, str | Binary):
        given.refuse("content", "a String or a Binary")
    return content.data if isinstance(content, Binary) else None if content is None else to_bytes(content)


class Assembler(Passive):
    """A resource that gives a `file` its content."""

    @abstractmethod
    def fill(self, file: "File") -> None: ...


class File(Provider[os.stat_result | None]):
    inverse = FileInverse()
    names = ("posix",)
    # For pruning. Puppet removes a directory only with `force`, and then with all that it holds.
    removes_empty_directory = False

    def parse(self, given: Attributes) -> None:
        self.content = read_content(given)
        self.sources = given.each_matching("source", SOURCE_PATTERN, "a full path, or a puppet, file or http URL") or []
        self.ensure, self.target = given.text("ensure"), given.text("target")
        self.ensure = "absent" if self.ensure == "false" else self.ensure
        if self.ensure is not None and self.ensure not in _ENSURE:
            self.ensure, self.target = "link", self.target or self.ensure
        self.target = None if self.target == "notlink" else self.target
        self.owners, self.groups = given.texts("owner") or [], given.texts("group") or []
        if isinstance(given.raw("mode"), int):
            given.refuse("mode", "a string, such as '0644'")
        self.mode = given.matching("mode", MODE_PATTERN, "octal, such as '0644', or symbolic, such as 'u=rw,go=r'")
        self.replace, self.force = given.flag("replace", True), given.flag("force")
        self.show_diff = given.flag("show_diff", True)
        self.validate_cmd, self.placeholder = given.text("validate_cmd"), given.text("validate_replacement", "%")
        self.staging_folder = given.path("staging_location")
        self.label = {part: value for part in selinux.PARTS if (value := given.word(part))}
        self.default_label = not given.flag("selinux_ignore_defaults")
        self._parse_backup(given)
        self._parse_copying(given)
        self.path = given.required_path("path")
        if sum(map(bool, (self.content is not None, self.sources, self.target))) > 1:
            raise Invalid("give only one of content, source and target")
        if self.recurse == "remote" and not self.sources:
            raise Invalid("`recurse => remote` needs a source")
        if self.ensure is None or (self.ensure == "present" and self.target):
            self.ensure = "link" if self.target else None if self.content is None else "file"

    def _parse_backup(self, given: Attributes) -> None:
        backup = (given.texts("backup") or ["false"])[0]
        self.backup = {"false": None, "true": ".puppet-bak"}.get(backup, backup)
        named = self.backup and self.backup != "puppet" and not backup.startswith(".") and backup != "true"
        if named and not self.context.catalog.find(Reference("Filebucket", backup)):
            given.refuse("backup", "false, a suffix that starts with '.', or the title of a filebucket")

    def _parse_copying(self, given: Attributes) -> None:
        self.recurse = given.choice("recurse", ("true", "false", "remote"), "false")
        self.purge, self.max_files = given.flag("purge"), given.integer("max_files", least=-1) or 0
        self.all_sources = given.choice("sourceselect", ("first", "all")) == "all"
        self.copies_permissions = given.choice("source_permissions", ("ignore", "use", "use_when_creating"), "ignore")
        kind = given.choice("checksum", (*DIGESTS, *TIMES, "none"), "sha256")
        if (kind == "none" and self.sources) or (kind not in DIGESTS and self.content is not None):
            given.refuse("checksum", "one that compares this file with its content or source")
        self.query = Query(
            follow_links=given.choice("links", ("follow", "manage")) == "follow",
            checksum="sha256" if kind == "none" else kind,
            permissions=self.copies_permissions != "ignore",
            depth=given.integer("recurselimit"),
            ignore=() if given.raw("ignore") is False else tuple(filter(None, given.texts("ignore") or ())),
        )
        self.checksum: Checksum | None = None
        if "checksum_value" in given:
            if kind not in DIGESTS:
                given.refuse("checksum", "a digest when checksum_value is given")
            length = len(digest(kind, []).value)
            self.checksum = Checksum(kind, given.matching("checksum_value", f"[0-9a-f]{{{length}}}", f"a {kind}") or "")
        if self.query.depth is not None and self.recurse == "false":
            self.say("warning", "'recurselimit' has no effect without 'recurse'")

    def expand(self) -> Iterable[tuple[Resource, Resource]]:
        # Without `force` an absent directory stays, but a purge still empties it.
        stays = self.purge and not (self.force or self.sources)
        if self.recurse == "false" or (self.ensure == "absent" and not stays):
            return ()
        recursion = tree.Recursion(
            path=self.path,
            query=self.query,
            local=self.recurse == "true",
            purge=self.purge,
            target=self.target,
            sources=self.sources,
            all_sources=self.all_sources,
            max_files=self.max_files,
        )
        children = list(tree.expand(self, recursion))
        if self.target and os.path.isdir(self.target):
            self.ensure, self.target = "directory", None
        return children

    def read(self) -> os.stat_result | None:
        self.url: str | None = None
        if assembler := self._assembler():
            assembler.fill(self)
        if self.sources and not self.checksum:
            self._learn_from_source()
        elif self.content is not None:
            self.checksum = self.checksum or digest(self.query.checksum, [self.content])
        elif self.sources:
            self.ensure = self.ensure or "file"
        elif self.checksum:
            self.say("warning", "'checksum_value' has no effect without 'content' or 'source'")
            self.checksum = None
        self.outside_input = str(self.checksum)
        self.follow = self.query.follow_links and self.ensure != "link"
        return status_of(self.path, self.follow)

    def current_properties(self, needed: Collection[str] = ()) -> dict[str, Json]:
        return properties_of(self.path, self.query, with_content=not needed or "content" in needed)

    def _assembler(self) -> Assembler | None:
        """The concat_file that has this path."""
        context = self.context
        if not (wholes := context.catalog.by_type.get("concat_file")):
            return None
        whole = context.once("concat files", lambda: {each.name: each for each in wholes}).get(self.path)
        provider = whole and context.provider_of(whole)
        return provider if isinstance(provider, Assembler) else None

    def _learn_from_source(self) -> None:
        entry = self.context.sources.first(self.sources, self.query)
        if entry.kind not in ("file", "directory", "link"):
            raise Failure(f"The source is a {entry.kind}, which cannot be copied")
        if self.ensure != "absent":
            self.ensure, self.target, self.checksum, self.url = entry.kind, entry.destination, entry.checksum, entry.url
        creating = self.copies_permissions == "use_when_creating" and not os.path.lexists(self.path)
        if entry.permissions and (creating or self.copies_permissions == "use"):
            self.mode = self.mode or f"{entry.permissions.mode:04o}"
            if os.geteuid() == 0:
                self.owners = self.owners or [str(entry.permissions.uid)]
                self.groups = self.groups or [str(entry.permissions.gid)]

    def plan(self, have: os.stat_result | None) -> Iterator[Change]:
        kind = kind_of(have) if have else "absent"
        acceptable = self.ensure in (None, kind) or (have and (self.ensure == "present" or not self.replace))
        if not acceptable:
            yield self._ensure_change(kind, have)
        elif have:
            if kind == "link" and self.target and self.ensure != "absent":
                current = os.readlink(self.path)
                if current != self.target and (self.replace or not os.path.exists(self.path)):
                    yield Change("target", current, self.target, partial(self._make_link, have))
            elif self.checksum and self.replace and kind == "file":
                yield from self._content_change(have, self.checksum)
            elif self.checksum and self.ensure == "present" and kind != "file":
                self.say("warning", f"Ensure is present and this is a {kind}, so no content is written")
            yield from self._permission_changes(have)

    def _ensure_change(self, kind: str, have: os.stat_result | None) -> Change:
        if self.ensure == "absent":
            return Change("ensure", kind, "absent", partial(self._remove, have), "removed")
        message = "" if have else "created"
        if self.ensure in ("link", "directory"):
            make = self._make_link if self.ensure == "link" else self._make_directory
            return Change("ensure", kind, self.ensure, partial(make, have), message)
        message = f"defined content as '{self.checksum}'" if self.checksum else message
        return Change("ensure", kind, self.ensure, partial(self._write, have), message, _SECRET_CONTENT)

    def _content_change(self, have: os.stat_result, wanted: Checksum) -> Iterator[Change]:
        current = checksum_of(self.path, wanted.kind)
        if not current.satisfies(wanted):
            diff = (lambda: unified_diff(self.path, chunks_of(self.path), self._chunks())) if self.show_diff else None
            yield Change("content", str(current), str(wanted), partial(self._write, have), "", _SECRET_CONTENT, diff)

    def diff_from_nothing(self) -> str:
        return unified_diff(self.path, [], self._chunks())

    def _permission_changes(self, have: os.stat_result) -> Iterator[Change]:
        if self.owners and have.st_uid not in map(accounts.find_uid, self.owners):
            yield Change("owner", accounts.user_name(have.st_uid), self.owners[0], partial(self._chown, owner=True))
        if self.groups and have.st_gid not in map(accounts.find_gid, self.groups):
            yield Change("group", accounts.group_name(have.st_gid), self.groups[0], partial(self._chown, owner=False))
        if self.mode and not stat.S_ISLNK(have.st_mode):
            current = stat.S_IMODE(have.st_mode)
            if (wanted := wanted_mode(self.mode, current, stat.S_ISDIR(have.st_mode))) != current:
                yield Change("mode", f"{current:04o}", f"{wanted:04o}", partial(self._chmod, wanted))
        if selinux.enabled() and (label := selinux.label_of(self.path)):
            for part, value in self._wanted_label(have.st_mode).items():
                if label.get(part) != value and selinux.takes_labels(self.path):
                    yield Change(part, label.get(part), value, partial(self._relabel, {part: value}))

    def _wanted_label(self, mode: int) -> dict[str, str]:
        return (selinux.default_label(self.path, mode) if self.default_label else {}) | self.label

    def _label_new(self) -> None:
        if selinux.enabled() and selinux.takes_labels(self.path):
            self._relabel(self._wanted_label(os.lstat(self.path).st_mode))

    def _relabel(self, parts: dict[str, str]) -> None:
        try:
            selinux.relabel(self.path, parts)
        except OSError as error:
            # As in Puppet. The policy may gain the type later in this run.
            self.say("warning", f"Could not set the SELinux label {':'.join(parts.values())}: {error.strerror}")

    def _chown(self, owner: bool) -> None:
        before = os.stat(self.path, follow_symlinks=self.follow).st_mode
        ids = (accounts.uid_of(self.owners[0]), -1) if owner else (-1, accounts.gid_of(self.groups[0]))
        os.chown(self.path, *ids, follow_symlinks=self.follow)
        # The kernel has just cleared setuid and setgid. They come back only if the manifest asks for them.
        if self.mode and stat.S_ISREG(before) and before & 0o6000:
            self._chmod(wanted_mode(self.mode, stat.S_IMODE(before), False))

    def _chmod(self, mode: int) -> None:
        if self.follow or os.geteuid() != 0 or kind_of(os.lstat(self.path)) in ("socket", "device"):
            os.chmod(self.path, mode)
            return
        # Whoever owns the folder could have swapped in a link since the path was read.
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            os.fchmod(descriptor, mode)
        finally:
            os.close(descriptor)

    def _new_permissions(self, mode: int, is_directory: bool = False) -> Permissions:
        return Permissions(
            wanted_mode(self.mode, mode, is_directory) if self.mode else mode,
            accounts.uid_of(self.owners[0]) if self.owners else -1,
            accounts.gid_of(self.groups[0]) if self.groups else -1,
        )

    def _kept_permissions(self, have: os.stat_result) -> Permissions:
        """New content never shows under the old mode. An unknown owner fails its own change, not this one."""
        uids = [uid for uid in map(accounts.find_uid, self.owners) if uid is not None]
        gids = [gid for gid in map(accounts.find_gid, self.groups) if gid is not None]
        mode, uid, gid = Permissions.kept_from(have)
        return Permissions(
            wanted_mode(self.mode, mode, False) if self.mode else mode,
            uids[0] if uids and uid not in uids else uid,
            gids[0] if gids and gid not in gids else gid,
        )

    def _chunks(self) -> Iterable[bytes]:
        if not self.sources:
            return [self.content or b""]
        return self.context.sources.content(self.url or self.context.sources.first(self.sources, self.query).url)

    def _write(self, have: os.stat_result | None) -> None:
        def check_and_make_way(staged: str) -> None:
            self._check(staged)
            self._make_way(have)

        self._refuse_directory(have)
        is_file = have and stat.S_ISREG(have.st_mode)
        # As in Puppet, a default ACL decides the mode only of a file for which no content is given.
        mode = 0o644 if self.mode or self.checksum else initial_mode(self.path, 0o666)
        permissions = self._kept_permissions(have) if have and is_file else self._new_permissions(mode)
        replace_file(self.path, self._chunks(), permissions, check_and_make_way, self.staging_folder)
        self._label_new()

    def _check(self, staged: str) -> None:
        if self.checksum and self.checksum.kind in DIGESTS and checksum_of(staged, self.checksum.kind) != self.checksum:
            raise Failure("The new content does not have the expected checksum, so it was discarded")
        if self.validate_cmd and self.checksum:
            from shlex import quote

            command = processes.command_line(self.validate_cmd.replace(self.placeholder, quote(staged)))
            result = processes.run(command, ok=None)
            if result.status:
                output = "[output redacted]" if self.given.sensitive else result.complaint
                raise Failure(f"'{self.validate_cmd}' refused the new content with status {result.status}: {output}")

    def _make_link(self, have: os.stat_result | None) -> None:
        if not self.target:
            raise Failure("Cannot create a symlink without a target")
        self._refuse_directory(have)
        _, uid, gid = self._new_permissions(0)
        with staging(self.path) as staged:
            os.symlink(self.target, staged)
            if have and stat.S_ISLNK(have.st_mode) and os.geteuid() == 0:
                os.lchown(staged, have.st_uid if self.owners else -1, have.st_gid if self.groups else -1)
            os.lchown(staged, uid, gid)
            self._make_way(have)
            os.replace(staged, self.path)
        self._label_new()

    def _make_directory(self, have: os.stat_result | None) -> None:
        require_folder(self.path)
        mode, uid, gid = self._new_permissions(0o755 if self.mode else initial_mode(self.path, 0o777), True)
        self._remove(have)
        os.mkdir(self.path, 0o700)
        inherited = 0 if self.mode else os.lstat(self.path).st_mode & stat.S_ISGID
        os.lchown(self.path, uid, gid)
        self._chmod(mode | inherited)
        self._label_new()

    def _is_real_directory(self, have: os.stat_result | None) -> bool:
        return have is not None and stat.S_ISDIR(have.st_mode) and not os.path.islink(self.path)

    def _refuse_directory(self, have: os.stat_result | None) -> None:
        if self._is_real_directory(have) and not self.force:
            raise Failure(f"{self.path} is a directory; use 'force' to replace it")

    def _make_way(self, have: os.stat_result | None) -> None:
        """Backs up what is there, and removes it if a rename could not replace it."""
        if have and kind_of(have) == "device":
            raise Failure(f"{self.path} is a device, which is never removed")
        if have and self.backup and kind_of(have) in ("file", "directory"):
            from bunraku_agent.providers.file.filebucket import back_up

            for line in back_up(self.path, self.backup, self.context):
                self.say("info", "Backed up" if self.given.sensitive else line)
        if self._is_real_directory(have):
            shutil.rmtree(self.path)

    def _remove(self, have: os.stat_result | None) -> None:
        if self._is_real_directory(have) and self.removes_empty_directory:
            os.rmdir(self.path)
        elif self._is_real_directory(have) and not self.force:
            self.say("notice", "Not removing directory; use 'force' to override")
        elif have:
            self._make_way(have)
            if os.path.lexists(self.path):
                os.unlink(self.path)
