name: Evenkeel diff
description: Comments on a pull request with what it would do to the Helm releases of a GitOps repository. It needs no cluster.
branding: {icon: anchor, color: blue}

inputs:
  path:
    description: The file or folder that the cluster is synced from, such as clusters/production.
    required: true
  base:
    description: The commit, branch or tag to compare with. By default it is the pull request's base commit.
    default: ""
  args:
    description: More arguments for `evenkeel diff`. Quotes keep words together, and nothing is expanded.
    default: ""
  version:
    description: The tag of the release to download, such as v0.1.0. Without it, the `evenkeel` on the PATH is used.
    default: ""
  repository:
    description: The repository that has the release, as OWNER/NAME. By default it is this Action's own.
    default: ""
  token:
    description: The token that fetches the base and the release, and writes the comment.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 if nothing would change, 1 if something would or may, and 2 or more on an error or a refusal.
    value: ${{ steps.review.outputs.exit-code }}

runs:
  using: composite
  steps:
  - id: review
    shell: bash
    env:
      INPUT_PATH: ${{ inputs.path }}
      INPUT_BASE: ${{ inputs.base }}
      INPUT_ARGS: ${{ inputs.args }}
      INPUT_VERSION: ${{ inputs.version }}
      INPUT_REPOSITORY: ${{ inputs.repository || github.action_repository }}
      INPUT_TOKEN: ${{ inputs.token }}
      PULL_REQUEST: ${{ github.event.pull_request.number }}
      PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
      PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
    run: '"$GITHUB_ACTION_PATH/deploy/action/review"'
