"""The shop's unit tests. Run them with `pytest`."""

import re

import pytest

from bunraku.testing import CompileError

pytest_plugins = ["bunraku.testing"]


@pytest.fixture
def shop(bunraku_site):
    return bunraku_site.given(facts={"demo_root": "/srv/demo"})


@pytest.mark.parametrize(("host", "port"), [("web01", 8001), ("web02", 8000)])
def test_a_web_server_has_its_port_and_tells_the_balancers(shop, host, port):
    catalog = shop.compile_node(f"{host}.example.test")
    catalog.assert_has(f"File[/srv/demo/{host}/shop.conf]", content=re.compile(f"^listen {port}$", re.MULTILINE))
    catalog.assert_exports(f"Shop::Backend[{host}.example.test]", port=port)


def test_a_new_configuration_reloads_the_shop(shop):
    catalog = shop.given(hiera={"shop::root": "/srv/shop"}).compile_class("shop::web", features=["wishlist"])
    catalog.assert_has("File[/srv/shop/shop.conf]", content="listen 8000\nenable wishlist\n")
    catalog.assert_notifies("File[/srv/shop/shop.conf]", "Exec[reload the shop]")
    catalog.assert_order("File[/srv/shop/motd]", "Exec[reload the shop]")


def test_a_balancer_collects_the_web_servers(shop):
    web = shop.compile_node("web01.example.test")
    balancer = shop.given(exports=[web]).compile_node("lb01.example.test")
    balancer.assert_has("File[/srv/demo/lb01/backends/web01.example.test.conf]", content=re.compile(":8001"))


def test_a_backend(shop):
    given = shop.given(pre_condition="class { 'shop': root => '/srv/shop' }")
    catalog = given.compile_define("shop::backend", "a", port=80)
    catalog.assert_has("File[/srv/shop/backends/a.conf]", content="server a:80\n", mode=None)


def test_the_status_page_is_not_polled_too_often(shop):
    with pytest.raises(CompileError, match="must be 5 seconds or more"):
        shop.compile_class("shop::status", interval=1)
