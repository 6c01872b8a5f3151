# .github/workflows/lineage.yml, for a dbt project at the repository's root.
# dbt needs your adapter, and its profile and credentials as in your other jobs.
name: Lineage
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  diff:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      PULL_REQUEST: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install
        run: pipx install lineage-collector && pipx install --include-deps dbt-snowflake
      - name: Compile both versions
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" "$BASE"
          for project in "$RUNNER_TEMP/base" .; do
            (cd "$project"; dbt deps; dbt compile)
          done
      - name: Compare
        run: lineage diff "$RUNNER_TEMP/base" . --format markdown > "$RUNNER_TEMP/lineage.md"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ -s "$RUNNER_TEMP/lineage.md" ]; then
            gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/lineage.md" --edit-last --create-if-none
          fi
