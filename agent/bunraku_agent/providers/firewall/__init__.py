"""The types firewall and firewallchain."""
