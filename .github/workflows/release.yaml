# A tag such as v0.1.0 publishes binaries, an image, the Helm chart and an install manifest under this repository's name.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - name: Check that the tag is the crate's version
      run: test "$GITHUB_REF_NAME" = "v$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')"
    - run: rustup default 1.95.0
    - run: cargo test --locked

  build:
    needs: test
    strategy:
      matrix:
        include:
        # The oldest runners, so that the binaries also run on an older C library.
        - {runner: ubuntu-22.04, arch: amd64}
        - {runner: ubuntu-22.04-arm, arch: arm64}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      ARCH: ${{ matrix.arch }}
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - run: rustup default 1.95.0
    - name: Build the binary
      run: |
        cargo build --release --locked --bin evenkeel
        tar -czf "evenkeel-$GITHUB_REF_NAME-linux-$ARCH.tar.gz" LICENSE -C target/release evenkeel
    - uses: actions/upload-artifact@v4
      with:
        name: binary-${{ matrix.arch }}
        path: evenkeel-*.tar.gz
    - name: Build the image, push it and try it
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$ARCH"
        sudo apt-get update && sudo apt-get install --yes umoci skopeo ca-certificates tzdata
        deploy/image/build image.tar
        docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
        skopeo copy oci-archive:image.tar "docker://$image"
        docker run --rm --read-only "$image" template istio-cni cni > /dev/null

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - uses: actions/download-artifact@v5
      with: {path: dist, pattern: binary-*, merge-multiple: true}
    - name: Join the images under one tag
      run: |
        image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
        docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
        docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
    - name: Package the chart and the manifests, naming that image
      run: |
        repository="ghcr.io/${GITHUB_REPOSITORY,,}"
        sed -i "s|newName: evenkeel$|newName: $repository|" deploy/base/kustomization.yaml
        sed -i "s|repository: evenkeel$|repository: $repository|" deploy/chart/values.yaml
        kubectl kustomize deploy > dist/install.yaml
        kubectl kustomize deploy/istio-cni > dist/install-istio-cni.yaml
        helm package deploy/chart --destination dist
    - name: Create the release
      working-directory: dist
      run: |
        sha256sum -- * > ../SHA256SUMS
        gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- * ../SHA256SUMS
