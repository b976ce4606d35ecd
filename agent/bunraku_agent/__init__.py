"""The agent: enrolment, facts, pluginsync, the transaction, providers and reports."""
