# See docs/releasing.md.
name: Backport

# This event has a token that can write, also for a fork's pull request.
# Only merged ones get a job, and it runs none of their code.
on:
  pull_request_target:
    types: [closed, labeled]

permissions: {}

jobs:
  backport:
    if: >-
      github.event.pull_request.merged && (
        startsWith(github.event.label.name, 'backport ') || (
          github.event.action == 'closed' &&
          contains(toJSON(github.event.pull_request.labels.*.name), '"backport ')
        )
      )
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          token: ${{ secrets.BOT_TOKEN || github.token }}
      # The label "backport core-0.1" means the branch release/core-0.1. A merge takes all the
      # labels. A label that is added later takes only itself, as the others are done.
      - id: targets
        run: |
          jq --raw-output '
            if .action == "labeled" then [.label] else .pull_request.labels end
            | map(.name | capture("^backport (?<series>[^ ]+)$") | "release/" + .series)
            | "branches=" + join(" ")
          ' "$GITHUB_EVENT_PATH" >> "$GITHUB_OUTPUT"
      - uses: korthout/backport-action@v4
        with:
          github_token: ${{ secrets.BOT_TOKEN || github.token }}
          label_pattern: ''
          target_branches: ${{ steps.targets.outputs.branches }}
          merge_commits: skip
