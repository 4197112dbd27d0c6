# Copy this to .github/workflows/nightyard.yml. Label an issue "nightyard" to have it built.
# If the build stops early, answer in a comment and add the label again. The next run continues from the draft.
#
# It needs the secret OPENAI_API_KEY, the variable NIGHTYARD_PACKAGE (where npm finds Nightyard: a git URL or a
# tarball), and "Allow GitHub Actions to create and approve pull requests" in the repository's settings.
name: Nightyard

on:
  issues:
    types: [labeled]

permissions:
  contents: write
  issues: write
  pull-requests: write

jobs:
  build:
    # Only the team can label an issue, so no stranger starts a build.
    if: github.event.label.name == 'nightyard'
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    concurrency: nightyard-${{ github.event.issue.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install
        env:
          PACKAGE: ${{ vars.NIGHTYARD_PACKAGE }}
        run: |
          sudo apt-get update && sudo apt-get install --yes bubblewrap postgresql
          # Ubuntu forbids the user namespaces that the sandbox needs. This machine ends with the job.
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
          # Without these two flags, npm 12 refuses a git URL and the URL of a tarball.
          npm install --allow-git=root --allow-remote=root --prefix "$RUNNER_TEMP/nightyard" "${PACKAGE:?Set the variable NIGHTYARD_PACKAGE}"
          echo "$RUNNER_TEMP/nightyard/node_modules/.bin" >> "$GITHUB_PATH"
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"

      - name: Build
        env:
          ISSUE: ${{ github.event.issue.html_url }}
          GITHUB_TOKEN: ${{ github.token }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          NIGHTYARD_TRACKER_WAIT: 10m
        run: |
          id="issue-${{ github.event.issue.number }}-$GITHUB_RUN_NUMBER-$GITHUB_RUN_ATTEMPT"
          # With --timeout 0 no card waits. The build goes stale instead, which is exit code 3, and leaves a draft.
          code=0
          nightyard run --issue "$ISSUE" --deliver pr --profile bounded --budget 5 --timeout 0 --id "$id" || code=$?
          [ "$code" != 2 ] || exit 2
          nightyard report "$id" >> "$GITHUB_STEP_SUMMARY"
          # This fails the job if GitHub never got the work.
          nightyard sync "$id"
          [ "$code" = 3 ] || exit "$code"
