"""The agent as a server's client: enrolment, plugins, catalogs, reports and the daemon."""
