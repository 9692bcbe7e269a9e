# Every pull request must pass `.ci/run`.
name: check

on: pull_request

permissions:
  contents: read

# A new push to a pull request ends the check of the one before.
concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - name: Install the oldest Rust that the crate supports
      run: |
        rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt
        rustup default 1.95.0
    - uses: mamba-org/setup-micromamba@v2
      with: {init-shell: none}
    - run: .ci/run
