name: willrun
description: Says whether a change will run on your Kubernetes clusters, in annotations and one pull-request comment.
branding: {icon: check-circle, color: green}

inputs:
  args:
    description: The command and its arguments, which may be quoted as in a shell. Nothing in them is expanded.
    default: check
  working-directory:
    description: Where to run it.
    default: .
  base:
    description: The revision that `check` gets as --since, so that only what is new fails. Leave it empty to fail on everything.
    default: ${{ github.event.pull_request.base.sha }}
  version:
    description: A release to download, such as v1.2.3. Without it the willrun on PATH is used, or else the action's own source is built.
    default: ''
  comment:
    description: Whether to keep a comment on the pull request up to date. It needs the permission `pull-requests` to be `write`.
    default: 'true'
  comment-id:
    description: Tells this comment from those of other jobs. Set it in a matrix.
    default: ${{ github.job }}
  token:
    description: The workflow's token or a GitHub App's, for the comment and the download.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 it runs, 1 an error was found, 2 willrun could not do its job, 3 something was not checked.
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: A folder with report.json, report.sarif, report.xml, report.md and report.html.
    value: ${{ steps.run.outputs.reports }}

runs:
  using: composite
  steps:
  - id: install
    shell: bash
    run: '"$GITHUB_ACTION_PATH/packaging/action/install.sh"'
    env:
      VERSION: ${{ inputs.version }}
      REPOSITORY: ${{ github.action_repository }}
      GH_TOKEN: ${{ inputs.token }}
  - if: steps.install.outputs.build-into != ''
    uses: actions/setup-go@v5
    with: {go-version: '1.26', cache: false}
  - if: steps.install.outputs.build-into != ''
    shell: bash
    run: go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -ldflags '-s -w' -o "$FOLDER/" ./cmd/willrun
    env:
      FOLDER: ${{ steps.install.outputs.build-into }}
  - id: run
    shell: bash
    working-directory: ${{ inputs.working-directory }}
    run: '"$GITHUB_ACTION_PATH/packaging/action/run.sh"'
    env:
      ARGS: ${{ inputs.args }}
      BASE: ${{ inputs.base }}
  - if: inputs.comment == 'true' && github.event.pull_request.number
    shell: bash
    run: '"$GITHUB_ACTION_PATH/packaging/action/comment.sh"'
    env:
      REPORTS: ${{ steps.run.outputs.reports }}
      EXIT_CODE: ${{ steps.run.outputs.exit-code }}
      PULL_REQUEST: ${{ github.event.pull_request.number }}
      COMMENT_ID: ${{ inputs.comment-id }}
      GH_TOKEN: ${{ inputs.token }}
  - shell: bash
    run: exit "$EXIT_CODE"
    env:
      EXIT_CODE: ${{ steps.run.outputs.exit-code }}
