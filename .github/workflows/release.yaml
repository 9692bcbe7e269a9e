# A tag such as v0.1.0 publishes, under this repository's name, the command for Linux and macOS, an image for Linux, the
# Helm chart and the install manifests. SHA256SUMS has the checksum of each file.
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

  command:
    needs: test
    strategy:
      matrix:
        include:
        # A program needs parts of the C library that it was linked with, and the runners' own library is too new for
        # many users. So the Linux binaries are built in Debian 12.
        - {name: linux-amd64, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "rust:1.95.0-bookworm"}
        - {name: linux-arm64, target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "rust:1.95.0-bookworm"}
        # GitHub is retiring its Intel Macs. The Intel binary is cross-compiled, and tried through Rosetta.
        - {name: darwin-amd64, target: x86_64-apple-darwin, runner: macos-26}
        - {name: darwin-arm64, target: aarch64-apple-darwin, runner: macos-26}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      NAME: ${{ matrix.name }}
      TARGET: ${{ matrix.target }}
      OUTPUT: target/${{ matrix.target }}/dist
      # The oldest systems that the binaries run on. RHEL 9 and Amazon Linux 2023 have this glibc.
      OLDEST_GLIBC: "2.34"
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - run: rustup default 1.95.0 && rustup target add "$TARGET"
    - name: Build for Linux
      if: runner.os == 'Linux'
      run: cargo build --profile dist --locked --target "$TARGET" --bin evenkeel
    - name: Check that the binary needs no newer C library
      if: runner.os == 'Linux'
      run: |
        needed="$(objdump -p "$OUTPUT/evenkeel" | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)"
        echo "The binary needs glibc $needed, and may need $OLDEST_GLIBC at most."
        printf '%s\n' "$needed" "$OLDEST_GLIBC" | sort -V --check=quiet
    - name: Build for macOS, without the demo, whose control plane is for Linux
      if: runner.os == 'macOS'
      run: cargo build --profile dist --locked --target "$TARGET" --bin evenkeel --no-default-features --features ui
    - name: Try the binary and pack it
      env:
        # This keeps macOS's tar from adding a ._ file for each file's attributes.
        COPYFILE_DISABLE: "1"
      run: |
        "$OUTPUT/evenkeel" template istio-cni cni > /dev/null
        tar -czf "evenkeel-$GITHUB_REF_NAME-$NAME.tar.gz" LICENSE -C "$OUTPUT" evenkeel
    - uses: actions/upload-artifact@v4
      with:
        name: binary-${{ matrix.name }}
        path: evenkeel-*.tar.gz
        if-no-files-found: error

  image:
    # No image is pushed unless every binary has been built.
    needs: command
    strategy:
      matrix:
        include:
        # The image brings its own C library, so the runners' version is no obstacle here.
        - {runner: ubuntu-24.04, arch: amd64}
        - {runner: ubuntu-24.04-arm, arch: arm64}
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
    - name: Build the image
      run: |
        # Ubuntu keeps the older names of time zones, such as US/Eastern, in tzdata-legacy.
        sudo apt-get update
        sudo apt-get install --yes umoci skopeo ca-certificates tzdata tzdata-legacy
        deploy/image/build image.tar
    - name: Push the image and try it
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$ARCH"
        docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
        skopeo copy oci-archive:image.tar "docker://$image"
        docker run --rm --read-only "$image" template istio-cni cni > /dev/null

  publish:
    needs: [command, image]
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
