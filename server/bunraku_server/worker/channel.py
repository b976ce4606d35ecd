"""A worker's end of its socket, which is also its only way to the store."""

import pickle
import socket
import sys

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.request import EncodedExports
from bunraku_pdb.jsontext import loads
from bunraku_server.pool import messages


class Channel:
    """Ends the process when the front has gone."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._incoming = connection.makefile("rb")
        self._claimed: str | None = None

    def send(self, message: messages.Ready | messages.StoreRequest | messages.Outcome) -> None:
        try:
            self._connection.sendall(b"".join(messages.frame(message)))
        except ConnectionError:
            sys.exit()

    def receive(self) -> messages.Job | messages.Flush | messages.Answer:
        (size,) = messages.LENGTH.unpack(self._read(messages.LENGTH.size))
        message: messages.Job | messages.Flush | messages.Answer = pickle.loads(self._read(size))
        return message

    def exports(self, query: object) -> EncodedExports:
        return EncodedExports(self._ask(messages.Question("exports", query)), loads)

    def query(self, query: object) -> Json:
        return self._ask(messages.Question("query", query))

    def latest_facts(self) -> dict[str, Json]:
        return self._ask(messages.Question("facts")) or {}

    def claim_vardir(self, identity: str) -> None:
        """Raises unless the vardir with this identity is the cluster's, or the cluster has none yet."""
        if identity != self._claimed:
            self._ask(messages.Question("vardir", identity))
            self._claimed = identity or None

    def wait_until_stored(self) -> None:
        """The front answers only once it has stored what was sent before."""
        self._ask(messages.Question("nothing"))

    def store(self, record: messages.CatalogRecord) -> bool:
        return bool(self._ask(record))

    def _ask(self, question: messages.Question | messages.CatalogRecord) -> Json:
        self.send(question)
        answer = self.receive()
        assert isinstance(answer, messages.Answer)
        if answer.refusal is not None:
            raise BunrakuError(answer.refusal)
        return answer.value

    def _read(self, size: int) -> bytes:
        try:
            data = self._incoming.read(size)
        except ConnectionError:
            sys.exit()
        if len(data) < size:
            sys.exit()
        return data
