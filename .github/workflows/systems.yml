# Runs the demo and the sandbox's tests on each system that Nightyard supports. The whole suite is in .ci/run.
name: Systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  sandbox:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, ubuntu-24.04]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm

      # Ubuntu forbids the user namespaces that bubblewrap needs. This machine ends with the job.
      - name: Allow user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0

      - name: Install
        id: install
        run: npm ci --ignore-scripts --no-audit --no-fund && npm run build

      # Nightyard installs Postgres, Temporal and the sandbox's programs itself, as it does for a new user.
      - name: Run the demo
        run: ./nightyard demo

      - name: Test the sandbox
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: npm run test:sandbox

      - name: Show the stack's logs
        if: failure()
        run: tail -n 50 ~/.nightyard/logs/*.log

      - name: Show what Seatbelt denied
        if: failure() && runner.os == 'macOS'
        run: log show --last 40m --style compact --predicate 'sender == "Sandbox"' | tail -n 500

      - name: Stop the stack
        if: always() && steps.install.outcome == 'success'
        run: ./nightyard down
