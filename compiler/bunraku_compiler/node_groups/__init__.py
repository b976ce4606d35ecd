"""Node groups: rules in the control repository that give nodes an environment, classes and parameters."""
