"""A directed graph that is walked in order of priority. It knows nothing of resources."""

import heapq
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Graph(Generic[Node]):
    """Nodes rank in the order in which they were added. An edge orders two nodes, and may carry a refresh."""

    def __init__(self) -> None:
        self.after: dict[Node, dict[Node, bool]] = {}
        self.before: dict[Node, list[Node]] = {}

    def add(self, node: Node) -> None:
        self.after[node], self.before[node] = {}, []

    def connect(self, first: Node, then: Node, refreshes: bool = False) -> None:
        edges = self.after[first]
        if then not in edges:
            self.before[then].append(first)
        edges[then] = refreshes or edges.get(then, False)

    def listeners(self, node: Node) -> list[Node]:
        return [then for then, refreshes in self.after[node].items() if refreshes]

    def in_order(self) -> Iterator[Node]:
        """As a walk hands them out, if none has to wait. What is in a cycle, or after one, is left out."""
        walk = Walk(self)
        while (node := walk.take()) is not None:
            walk.finish(node)
            yield node

    def cycles(self) -> list[list[Node]]:
        """A shortest closed path through each knot, from its first node back to that node."""
        reached = set(self.in_order())
        stuck = {node: rank for rank, node in enumerate(self.after) if node not in reached}
        # Kosaraju's algorithm, over only what a walk cannot reach.
        knots, seen = [], set[Node]()
        for root in reversed(list(self.postorder(stuck))):
            if root in seen:
                continue
            seen.add(root)
            knot = [root]
            for member in knot:
                joined = [first for first in self.before[member] if first in stuck and first not in seen]
                seen.update(joined)
                knot += joined
            if len(knot) > 1 or root in self.after[root]:
                knots.append((min(knot, key=stuck.__getitem__), set(knot)))
        return [self._loop(start, knot) for start, knot in sorted(knots, key=lambda pair: stuck[pair[0]])]

    def postorder(self, roots: Iterable[Node]) -> Iterator[Node]:
        seen = set[Node]()
        for root in roots:
            stack = [] if root in seen else [(root, iter(self.after[root]))]
            seen.add(root)
            while stack:
                deeper = next((node for node in stack[-1][1] if node not in seen), None)
                if deeper is None:
                    yield stack.pop()[0]
                else:
                    seen.add(deeper)
                    stack.append((deeper, iter(self.after[deeper])))

    def _loop(self, start: Node, knot: set[Node]) -> list[Node]:
        came_from: dict[Node, Node] = {}
        queue = deque([start])
        while start not in came_from:
            node = queue.popleft()
            for then in self.after[node]:
                if then in knot and then not in came_from:
                    came_from[then] = node
                    queue.append(then)
        path = [start, came_from[start]]
        while path[-1] != start:
            path.append(came_from[path[-1]])
        return path[::-1]


class Walk(Generic[Node]):
    """Hands out the best ranked node whose predecessors have all finished."""

    def __init__(self, graph: Graph[Node]) -> None:
        self._graph = graph
        self._nodes = list(graph.after)
        self._rank = {node: rank for rank, node in enumerate(self._nodes)}
        self._waiting = {node: len(firsts) for node, firsts in graph.before.items()}
        self._ready = [rank for node, rank in self._rank.items() if not self._waiting[node]]

    def take(self) -> Node | None:
        return self._nodes[heapq.heappop(self._ready)] if self._ready else None

    def put_back(self, node: Node) -> None:
        heapq.heappush(self._ready, self._rank[node])

    def delay(self, first: Node, then: Node, refreshes: bool) -> None:
        """Adds an edge to the graph. `first` must not have finished, and `then` must still be waiting."""
        if then not in self._graph.after[first]:
            self._waiting[then] += 1
        self._graph.connect(first, then, refreshes)

    def finish(self, node: Node) -> None:
        for then in self._graph.after[node]:
            self._waiting[then] -= 1
            if not self._waiting[then]:
                self.put_back(then)
