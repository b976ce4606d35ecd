"""The three routers: for readers, for the admin, and for anyone."""

from fastapi import APIRouter

from bunraku_server.puppetdb import commands as command_api
from bunraku_server.puppetdb import meta
from bunraku_server.puppetdb import queries as query_api

queries = APIRouter()
queries.add_api_route("/pdb/query/v4", query_api.answer, methods=["GET", "POST"])
queries.add_api_route("/pdb/query/v4/{path:path}", query_api.answer, methods=["GET", "POST"])
queries.add_api_route("/pdb/query/{path:path}", query_api.unknown_version, methods=["GET", "POST"])
queries.add_api_route("/pdb/meta/v1/version", meta.version)
queries.add_api_route("/pdb/meta/v1/version/latest", meta.latest_version)
queries.add_api_route("/pdb/meta/v1/server-time", meta.server_time)
queries.add_api_route("/metrics/v2/list", meta.list_metrics)
queries.add_api_route("/metrics/v2/read/{name:path}", meta.read_metric)

commands = APIRouter()
commands.add_api_route("/pdb/cmd/v1", command_api.submit, methods=["POST"])
commands.add_api_route("/pdb/admin/v1/cmd", command_api.administer, methods=["POST"])

status = APIRouter()
status.add_api_route("/status/v1/services/puppetdb-status", meta.status)
