# .github/workflows/lineage.yml, for a repository of SQL files.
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
        run: pipx install lineage-collector
      - name: Compare
        run: >
          lineage diff --git "$BASE" . --dialect snowflake --database SHOP --schema PUBLIC
          --format markdown > "$RUNNER_TEMP/lineage.md"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ -s "$RUNNER_TEMP/lineage.md" ]; then
            gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/lineage.md" --edit-last --create-if-none
          fi
