# The issue bot without a server. Copy this file to .github/workflows/passblame.yml, and set the
# repository variable PASSBLAME_SOURCE to the passblame to install: git+https://HOST/PATH@COMMIT.
#
# No step names the issue's text: passblame reads it from the event's file, so it meets no shell.
name: passblame

on:
  issue_comment:
    types: [created]
  issues:
    types: [opened, labeled]

permissions: {}

env:
  PASSBLAME_SOURCE: ${{ vars.PASSBLAME_SOURCE }}
  # Optional variables: "true" to act on every new issue; a label to act on.
  PASSBLAME_GITHUB_ON_NEW_ISSUES: ${{ vars.PASSBLAME_ON_NEW_ISSUES }}
  PASSBLAME_GITHUB_LABEL: ${{ vars.PASSBLAME_LABEL }}

jobs:
  # This job runs a stranger's module, so its token cannot write.
  analyse:
    # This only saves starting a runner: passblame checks the event and its author itself.
    if: >-
      !github.event.issue.pull_request && github.event.sender.type != 'Bot' && (
        (github.event.action == 'created' && contains(github.event.comment.body, '/passblame')) ||
        (github.event.action == 'opened' && vars.PASSBLAME_ON_NEW_ISSUES == 'true') ||
        (github.event.action == 'labeled' && github.event.label.name == vars.PASSBLAME_LABEL)
      )
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      issues: read
    outputs:
      reply: ${{ steps.analyse.outputs.reply }}
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "${PASSBLAME_SOURCE:?set the variable PASSBLAME_SOURCE}"
      - id: analyse
        run: passblame github-action analyse reproducer
        # passblame stops itself after 45 minutes. This leaves time to upload if it does not.
        timeout-minutes: 52
        env:
          GITHUB_TOKEN: ${{ github.token }}
      # A verdict is worth posting even if the search for releases then failed.
      - if: ${{ !cancelled() && steps.analyse.outputs.reply == 'true' }}
        uses: actions/upload-artifact@v6
        with:
          name: reproducer
          path: reproducer
          overwrite: true

  comment:
    needs: analyse
    if: ${{ !cancelled() && needs.analyse.outputs.reply == 'true' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      issues: write
    # One at a time for an issue, so that two runs cannot both post a first comment.
    concurrency: passblame-${{ github.event.issue.number }}
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "$PASSBLAME_SOURCE"
      - uses: actions/download-artifact@v7
        with:
          name: reproducer
          path: reproducer
      - run: passblame github-action comment reproducer
        env:
          GITHUB_TOKEN: ${{ github.token }}
