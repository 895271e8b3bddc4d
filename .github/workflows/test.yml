name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: Kubernetes ${{ matrix.kubernetes }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Only the scenarios depend on the release, so the other checks run once.
        include:
          - kubernetes: 1.37.2
            command: bash .ci/run
          - kubernetes: 1.34.3
            command: make test
          - kubernetes: 1.29.4
            command: make test
    env:
      KUBERNETES_VERSION: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.27"
          check-latest: true
          cache-dependency-path: |
            go.sum
            test/kube/go.sum
      - uses: mamba-org/setup-micromamba@v2
      - run: ${{ matrix.command }}
