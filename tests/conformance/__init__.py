"""The conformance suites: cases, stock Puppet's recorded answers to them, and the runners that compare bunraku's."""
