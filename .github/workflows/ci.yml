# See docs/development.md.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  local:
    name: .ci/run on Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: azure/setup-helm@9bc31f4ebc9c6b171d7bfbaa5d006ae7abdb4310 # v5.0.1
        with:
          version: v4.2.0
      # The control plane and most tools come from conda-forge.
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - name: Allow the user namespaces in which Pods run as processes
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          unshare --user --map-root-user --net true
      - name: Refresh the package lists, from which the tests take Prometheus
        run: sudo apt-get update -qq
      - run: .ci/run
      - run: npm run test:installs
      - run: npm run test:faults

  kind:
    name: Kubernetes ${{ matrix.kubernetes }} on Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # The node images of this release of kind.
        kubernetes: [v1.32.11, v1.33.7, v1.34.3]
        node: [20, 24]
    env:
      KIND_VERSION: v0.31.0
      KUBERNETES_VERSION: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: azure/setup-helm@9bc31f4ebc9c6b171d7bfbaa5d006ae7abdb4310 # v5.0.1
        with:
          version: v4.2.0
      - name: Install kind
        run: |
          GOBIN="$RUNNER_TEMP/bin" go install "sigs.k8s.io/kind@$KIND_VERSION"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - name: Create the cluster
        run: |
          kind create cluster --image "kindest/node:$KUBERNETES_VERSION" \
            --kubeconfig "$RUNNER_TEMP/kubeconfig" --wait 3m
      - name: Build the images and load them
        run: |
          for operator in jobset training ray queue; do
            docker build -f deploy/Dockerfile --build-arg "OPERATOR=$operator" \
              -t "headway-$operator-operator:ci" .
            kind load docker-image "headway-$operator-operator:ci"
          done
      - name: Install the charts and run the suite
        env:
          HEADWAY_TEST_LOGS: ${{ runner.temp }}/logs
        run: |
          npm test -- --selectProjects=e2e --backend=kind \
            --kubeconfig="$RUNNER_TEMP/kubeconfig" --images=ci

      - if: failure()
        run: kind export logs "$RUNNER_TEMP/logs/kind"
      - if: failure()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: logs-${{ matrix.kubernetes }}-node-${{ matrix.node }}
          path: ${{ runner.temp }}/logs
          retention-days: 7
