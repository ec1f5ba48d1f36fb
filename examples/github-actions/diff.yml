# Comments on a pull request with what its change of cluster.yaml does to each node. It needs no secret.
name: Cluster diff

on:
  pull_request:
    paths: [cluster.yaml]
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions: {}

concurrency:
  group: cluster-diff-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  diff:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      report: ${{ steps.diff.outputs.report }}
    steps:
      # This is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      - id: diff
        name: Compare with the base
        env:
          # Label the pull request to let it replace or remove nodes and other resources.
          ALLOWED: ${{ contains(github.event.pull_request.labels.*.name, 'disrupts-nodes') }}
        run: |
          old=/dev/null
          listed=$(git ls-tree --name-only HEAD^1 cluster.yaml)
          if [ -n "$listed" ]; then
            old="$RUNNER_TEMP/base.yaml"
            git show HEAD^1:./cluster.yaml > "$old"
          fi
          gate=(--fail-on "replace,remove")
          if [ "$ALLOWED" = true ]; then gate=(); fi
          status=0
          npx --no hybrid-k8s diff "$old" cluster.yaml --markdown "${gate[@]}" > "$RUNNER_TEMP/report.md" || status=$?
          cat "$RUNNER_TEMP/report.md" >> "$GITHUB_STEP_SUMMARY"
          echo "report=$(base64 -w0 "$RUNNER_TEMP/report.md")" >> "$GITHUB_OUTPUT"
          exit "$status"

  # A job of its own, so that the pull request's code never has a token that can write.
  # A fork gets no such token: its report is in the run's summary.
  comment:
    needs: diff
    if: ${{ !cancelled() && needs.diff.outputs.report && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - name: Comment, or update the last comment
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
          REPORT: ${{ needs.diff.outputs.report }}
        run: |
          mark='<!-- hybrid-k8s diff -->'
          { echo "$mark"; base64 -d <<< "$REPORT"; } > comment.md
          ours=$(gh api --paginate "repos/$GH_REPO/issues/$NUMBER/comments" \
            --jq ".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))) | .id")
          if [ -n "$ours" ]; then
            gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/${ours##*$'\n'}" --field body=@comment.md
          else
            gh api --silent "repos/$GH_REPO/issues/$NUMBER/comments" --field body=@comment.md
          fi
