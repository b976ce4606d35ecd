from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bunraku_catalog.dependencies import CycleError, dependency_graph
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.graph import Graph
from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Catalog, Resource


def graph_of(count, edges):
    graph = Graph()
    for node in range(count):
        graph.add(node)
    for edge in edges:
        graph.connect(*edge)
    return graph


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=12))
def test_a_graph_is_walked_whole_or_shows_a_real_cycle(edges):
    graph = graph_of(8, edges)
    order, cycles = list(graph.in_order()), graph.cycles()
    assert (len(order) == 8) == (not cycles)
    for cycle in cycles:
        assert cycle[0] == cycle[-1]
        assert set(pairwise(cycle)) <= edges
    for position, node in enumerate(order):
        done = set(order[:position])
        assert node == min(n for n in range(8) if n not in done and done >= {a for a, b in edges if b == n})


def test_a_long_cycle_needs_no_recursion():
    (cycle,) = graph_of(5000, [(n, (n + 1) % 5000) for n in range(5000)]).cycles()
    assert cycle == [*range(5000), 0]


def resource(address, inside=None, **parameters):
    reference = Reference.parse(address)
    return Resource(
        reference, parameters, is_container=reference.type == "Class", containers=[inside] if inside else []
    )


def order(*resources):
    return [str(step) for step in dependency_graph(Catalog(resources)).in_order() if isinstance(step, Resource)]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        (resource("File[/a/b/c]"), resource("File[/a/]")),
        (resource("File[/l]", ensure="/a"), resource("File[x]", path="/a")),
        (resource("File[/a]", owner="app"), resource("User[app]")),
        (resource("File[/data/a]"), resource("Mount[/data]")),
        (resource("Mount[/data/a]"), resource("Mount[/data]")),
        (resource("Exec[x]", command="true\n/bin/tool -v"), resource("File[/bin/tool]")),
        (resource("Exec[x]", unless=[["/bin/check", "a"]]), resource("File[/bin/check]")),
        (resource("User[app]", gid=500), resource("Group[crew]", gid="500")),
        (resource("Cron[x]", user="app"), resource("User[app]")),
        (resource("Package[x]", source="/x.deb"), resource("File[/x.deb]")),
        (resource("Firewall[1 x]", jump="WEB"), resource("Firewallchain[WEB:filter:IPv4]")),
        (resource("Ini_setting[x]", path="/etc/app/a.ini"), resource("File[/etc/app]")),
    ],
    ids=str,
)
def test_automatic_requirements(later, earlier):
    assert order(later, earlier) == [str(earlier), str(later)]


def test_a_declared_edge_beats_an_automatic_one():
    assert order(resource("File[/a]"), resource("File[/a/b]", before="File[/a]")) == ["File[/a/b]", "File[/a]"]


def test_each_cycle_is_shown_as_its_path():
    holder = resource("Class[App]")
    resources = [
        holder,
        resource("Exec[in]", holder, require="Exec[out]"),
        resource("Exec[out]", require="Class[App]"),
        resource("Exec[bystander]", require="Exec[out]"),
        resource("Exec[self]", require="Exec[self]"),
    ]
    with pytest.raises(CycleError) as caught:
        dependency_graph(Catalog(resources))
    assert caught.value.paths == [["Class[App]", "Exec[out]", "Exec[in]", "Class[App]"], ["Exec[self]", "Exec[self]"]]


def test_a_missing_dependency_and_two_files_on_one_path_are_named():
    with pytest.raises(BunrakuError, match=r"Exec\[a\]: could not find File\[/x\], named in 'notify'"):
        order(resource("Exec[a]", notify=["File[/x]"]))
    with pytest.raises(BunrakuError, match=r"File\[/a//b\]: File\[/a/b\] manages the same path"):
        order(resource("File[/a/b]"), resource("File[/a//b]"))
