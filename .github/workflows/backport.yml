# See docs/releasing.md.
name: Backport

# This event has a token that can write, also for a fork's pull request.
# Only merged ones get a job, and it runs the default branch's code.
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
    # Each run sees to all the labels, so none is lost when a newer run replaces a waiting one.
    concurrency: backport-${{ github.event.pull_request.number }}
    permissions:
      contents: write
      pull-requests: write
    env:
      NUMBER: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          token: ${{ secrets.BOT_TOKEN || github.token }}
      - uses: ./.github/actions/setup
      - run: npm run backport -- --pull-request "$NUMBER" --open
        env:
          GH_TOKEN: ${{ secrets.BOT_TOKEN || github.token }}
      - name: Say so on the pull request
        if: failure()
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          log="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          command="npm run backport -- --pull-request $NUMBER --open"
          gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" \
            --body "A backport [failed]($log). To finish it in your clone, run \`$command\`."
