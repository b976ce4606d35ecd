"""An instance's metadata, which is read only when `cloud_metadata` is on."""

import httpx

from bunraku_agent.errors import Failure
from bunraku_agent.facts.machine import Facts, present
from bunraku_catalog.wire import Json

# Facts are stored and shown, so these stay on the instance.
_CREDENTIALS = ("security-credentials/", "identity-credentials/")
_DEEPEST = 12


def metadata(provider: str, url: str) -> Facts:
    try:
        # A proxy would answer with its own machine's metadata.
        with httpx.Client(base_url=url, timeout=5, trust_env=False) as client:
            return {"aws": _aws, "gce": _gce, "azure": _azure}[provider](client)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise Failure(f"{url}: {error}") from None


def _aws(client: httpx.Client) -> Facts:
    token = client.put("/latest/api/token", headers={"X-aws-ec2-metadata-token-ttl-seconds": "100"})
    if token.is_success:
        client.headers["X-aws-ec2-metadata-token"] = token.text

    def text(path: str) -> str:
        response = client.get(path)
        return "" if response.status_code == 404 else response.raise_for_status().text.strip()

    def tree(path: str) -> Json:
        if not path.endswith("/"):
            return text(path)
        # Public keys are listed as `0=name`, and are folders.
        names = (f"{line.partition('=')[0]}/" if "=" in line else line for line in text(path).splitlines())
        wanted = (name for name in names if name not in _CREDENTIALS and path.count("/") < _DEEPEST)
        return {name.rstrip("/"): tree(path + name) for name in wanted}

    return present({"ec2_metadata": tree("/latest/meta-data/"), "ec2_userdata": text("/latest/user-data")})


def _gce(client: httpx.Client) -> Facts:
    response = client.get("/computeMetadata/v1/?recursive=true&alt=json", headers={"Metadata-Flavor": "Google"})
    found = response.raise_for_status().json()
    instance = found.get("instance", {})
    for name in instance.keys() & {"image", "machineType", "zone"}:
        instance[name] = instance[name].rpartition("/")[2]
    return {"gce": found}


def _azure(client: httpx.Client) -> Facts:
    response = client.get("/metadata/instance?api-version=2020-09-01", headers={"Metadata": "true"})
    return {"az_metadata": response.raise_for_status().json()}
