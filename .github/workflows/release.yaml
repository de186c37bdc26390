# A tag such as v0.2.0 publishes the image and the binaries, for x86-64 and arm64.
name: release

on:
  push:
    tags: ['v*']

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  # The binary compiles the image's guests, so each architecture is built on a machine of its own.
  build:
    strategy:
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    env:
      ARCHITECTURE: ${{ matrix.architecture }}
      RUSTUP_TOOLCHAIN: '1.95.0'
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the binary
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo build --locked --release
      - name: Check that the tag is the binary's version
        run: test "$(target/release/windlass --version)" = "windlass ${GITHUB_REF_NAME#v}"
      - name: Pack the binary and the image
        run: |
          cargo xtask image target/release/windlass
          mkdir dist
          mv target/image.tar "dist/image-$ARCHITECTURE.tar"
          tar -czf "dist/windlass-linux-$ARCHITECTURE.tar.gz" LICENSE -C target/release windlass
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Push both images, and one tag for the two
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          for architecture in amd64 arm64; do
            skopeo copy "oci-archive:image-$architecture.tar" "docker://$image-$architecture"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Publish the binaries
        run: |
          sha256sum windlass-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes windlass-*.tar.gz SHA256SUMS
