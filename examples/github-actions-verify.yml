# Copy this to .github/workflows/verify.yml. It shows on each pull request whether the tests prove the change.
#
# It needs no model and no secret, only the variable NIGHTYARD_PACKAGE (where npm finds Nightyard: a git URL or a tarball).
name: Verify

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The whole history is needed to find where the branch began.
          fetch-depth: 0
          persist-credentials: false
      # Add the steps that install your project's toolchain, if it needs another.
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install
        env:
          PACKAGE: ${{ vars.NIGHTYARD_PACKAGE }}
        run: |
          sudo apt-get update && sudo apt-get install --yes bubblewrap socat
          # Ubuntu forbids the user namespaces that the sandbox needs. This machine ends with the job.
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          # Without these two flags, npm 12 refuses a git URL and the URL of a tarball.
          npm install --allow-git=root --allow-remote=root --prefix "$RUNNER_TEMP/nightyard" "${PACKAGE:?Set the variable NIGHTYARD_PACKAGE}"
          echo "$RUNNER_TEMP/nightyard/node_modules/.bin" >> "$GITHUB_PATH"

      # Add --require proven to fail a change for which no test fails without it.
      - name: Verify
        run: nightyard verify HEAD --base "origin/$GITHUB_BASE_REF" --markdown >> "$GITHUB_STEP_SUMMARY"
