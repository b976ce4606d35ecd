"""Starting and stopping a job, for the command and the route alike."""

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wording import counted
from bunraku_compiler.layout import environment_names
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import BadRequest, NotFound
from bunraku_server.fleet.audit import Actor, AuditLog
from bunraku_server.fleet.jobs.model import Job, JobRequest
from bunraku_server.fleet.jobs.records import JobRecords, stop
from bunraku_server.fleet.nodes import check_known


def start_job(data: DataDir, actor: Actor, request: JobRequest, code: CompilerSettings) -> Job:
    nodes = chosen_nodes(data, request)
    if request.environment and request.environment not in environment_names(code):
        raise NotFound(f"there is no environment '{request.environment}'")
    records = JobRecords(data.engine)
    with data.engine.execution_options(write=True, durable=True).begin() as connection:
        job = records.create(connection, request, nodes)
        how = [f"job {job}", "noop" if request.noop else None, request.environment and f"in {request.environment}"]
        AuditLog(data).record_in(connection, actor, "run", nodes, ", ".join(filter(None, how)))
    return records.get(job)


def chosen_nodes(data: DataDir, request: JobRequest) -> list[str]:
    if bool(request.nodes) == (request.query is not None):
        raise BadRequest("give either nodes or a query")
    if request.query is None:
        check_known(data, names := list(dict.fromkeys(request.nodes)))
        return names
    try:
        rows = data.pdb.query_all(request.query)
    except BunrakuError as error:
        raise BadRequest(str(error)) from None
    if not all(isinstance(row, dict) and isinstance(row.get("certname"), str) for row in rows):
        raise BadRequest("the query must give the field certname, as in `inventory[certname] { ... }`")
    if not rows:
        raise NotFound("the query selects no node")
    return list(dict.fromkeys(row["certname"] for row in rows))


def stop_job(data: DataDir, actor: Actor, job: str) -> Job:
    """Runs that have begun go on."""
    records = JobRecords(data.engine)
    if not (before := records.get(job)).is_over:
        with data.engine.execution_options(write=True, durable=True).begin() as connection:
            stop(connection, job, "the job was stopped")
            left = sum(run.state in ("pending", "offered") for run in before.runs)
            AuditLog(data).record_in(connection, actor, "stop-job", [job], f"{counted(left, 'node')} had not begun")
    return records.get(job)
