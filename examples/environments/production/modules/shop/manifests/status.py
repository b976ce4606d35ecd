"""A balancer's status page, and the settings of the program that serves it."""

from typing import Annotated

from bunraku.dsl import Check, facts, include, puppet_class, state, trusted, variable


@puppet_class
def status(interval: Annotated[int, Check(lambda seconds: seconds >= 5, "must be 5 seconds or more")] = 30) -> None:
    include("shop")
    root = variable("shop::root")
    page = state(f"{root}/status.txt").file.managed(content=f"{trusted['certname']} is up\n")

    # A stock agent cannot run a type that is written in Python.
    if "bunraku_agent" in facts:
        settings = {"page": "status.txt", "interval": interval}
        state("status").json_key.present(
            for_each=settings, path=f"{root}/status.json", value=lambda each: each.value
        ).require(page)
