# Runs every check on each pull request, and on main.
name: Checks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    container:
      image: debian:12
      # Tests make throwaway copies of the host, with mounts and namespaces of their own.
      options: --privileged --init
    env:
      LANG: C.UTF-8
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates git make python3-venv
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # .ci/run gets the newest supported Python with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
