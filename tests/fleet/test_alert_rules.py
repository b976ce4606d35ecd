import subprocess
from pathlib import Path

import pytest
import yaml

from support import PROJECT

pytestmark = pytest.mark.needs("promtool")

RULES, CASES = PROJECT / "packaging/prometheus-rules.yml", Path(__file__).with_name("alert_rules.yml")


@pytest.mark.parametrize("words", [("check", "rules", "--lint-fatal", RULES), ("test", "rules", CASES)])
def test_promtool_accepts(words):
    done = subprocess.run(["promtool", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_rule_is_seen_to_fire():
    rules = {rule["alert"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]}
    checks = [check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["alert_rule_test"]]
    assert {check["alertname"] for check in checks if check.get("exp_alerts")} == rules
