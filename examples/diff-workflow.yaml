# A GitHub workflow that comments on each pull request with what it would do to the releases. It needs no cluster.
# Copy it to .github/workflows/, and replace OWNER, the path and the arguments. docs/guides/pull-requests.md has the steps.
name: Helm releases
on: pull_request
permissions:
  contents: read
  pull-requests: write
# A new push ends the run before it, so that an old report can't replace a newer one.
concurrency:
  group: evenkeel-${{ github.ref }}
  cancel-in-progress: true
jobs:
  diff:
    # This runner comes with git, gh and kustomize.
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - uses: OWNER/evenkeel@v0.1.0
      with:
        version: v0.1.0
        # The folder that Flux syncs the cluster from.
        path: clusters/production
        args: --kube-version 1.34.3
