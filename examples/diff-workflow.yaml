# A GitHub workflow that comments on a pull request with what it would do to the releases. It needs no cluster.
# Copy it to .github/workflows/, and set the three variables.
name: Helm releases
on: pull_request
permissions:
  contents: read
  pull-requests: write
env:
  EVENKEEL_IMAGE: registry.example.com/evenkeel:0.1.0
  # The folder with the resources, and with the ConfigMaps that they refer to.
  RESOURCES: clusters/production
  KUBE_VERSION: 1.34.3
jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with: {path: new, persist-credentials: false}
    - uses: actions/checkout@v4
      with: {path: old, persist-credentials: false, ref: "${{ github.event.pull_request.base.sha }}"}
    - name: Compare the two checkouts
      id: diff
      run: |
        code=0
        docker run --rm --volume "$PWD:/work:ro" --workdir /work "$EVENKEEL_IMAGE" \
          diff -f "new/$RESOURCES" --against "old/$RESOURCES" --kube-version "$KUBE_VERSION" -o markdown >comment.md || code=$?
        echo "code=$code" >>"$GITHUB_OUTPUT"
    - name: Comment
      env:
        GH_TOKEN: ${{ github.token }}
        PULL_REQUEST: ${{ github.event.pull_request.html_url }}
      run: test ! -s comment.md || gh pr comment "$PULL_REQUEST" --edit-last --create-if-none --body-file comment.md
    - name: Fail on an error or a refusal
      env:
        CODE: ${{ steps.diff.outputs.code }}
      run: test "$CODE" -le 1
