"""The functions of puppetlabs-stdlib 8 and 9."""
