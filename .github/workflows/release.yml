# Publishes a release when a tag such as v1.2.3 is pushed. CONTRIBUTING.md says what the repository needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The Pythons of Debian 13, of Ubuntu 24.04, and of Debian 12 and RHEL 9. The last is the default.
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.13
            3.12
            3.11
      - run: sudo apt-get update && sudo apt-get install --yes rpm ruby
      - run: make lint test packages PYTHONS='python3.11 python3.12 python3.13'
      - name: Check that the tag is the version
        run: test "v$(.venv/bin/bunraku --version)" = "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  wheel:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: built
      - run: mkdir dist && mv built/*.whl dist/
      - uses: pypa/gh-action-pypi-publish@release/v1

  packages:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: sha256sum -- *.deb *.rpm *.whl > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}

  image:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build --tag "${IMAGE:?set the repository variable IMAGE}:${GITHUB_REF_NAME#v}" .
      - name: Check that it becomes healthy
        run: |
          docker run --detach --name server "$IMAGE:${GITHUB_REF_NAME#v}" server --certname puppet
          timeout 120 sh -c 'until docker inspect --format "{{.State.Health.Status}}" server | grep -x healthy; do sleep 2; done'
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.IMAGE_REGISTRY }}
          username: ${{ secrets.IMAGE_USER }}
          password: ${{ secrets.IMAGE_TOKEN }}
      - run: docker push "$IMAGE:${GITHUB_REF_NAME#v}"
