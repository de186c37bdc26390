# A tag such as v0.2.0 publishes the image and the binaries, for x86-64 and arm64, signed and with an SBOM.
name: release

on:
  push:
    tags: ['v*']

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04, triple: x86_64-unknown-linux-gnu}
          - {architecture: arm64, runner: ubuntu-24.04-arm, triple: aarch64-unknown-linux-gnu}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    env:
      ARCHITECTURE: ${{ matrix.architecture }}
      BUILT: target/${{ matrix.triple }}/release
      RUSTUP_TOOLCHAIN: '1.95.0'
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the binary
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo build-static
      - name: Check that it runs with no library, and that the tag is its version
        run: test "$(sudo chroot "$BUILT" /windlass --version)" = "windlass ${GITHUB_REF_NAME#v}"
      - name: Pack the binary
        run: tar -czf "windlass-linux-$ARCHITECTURE.tar.gz" LICENSE -C "$BUILT" windlass
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: windlass-linux-*.tar.gz

  # The binary compiles the image's guests, so each image is made on its own architecture. A registry cannot order two
  # joins, so they take turns.
  image:
    needs: build
    strategy:
      max-parallel: 1
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    permissions:
      packages: write
    env:
      ARCHITECTURE: ${{ matrix.architecture }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: ${{ matrix.architecture }}
      - name: Add this architecture's image to the tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar -xzf "windlass-linux-$ARCHITECTURE.tar.gz"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          pinned=$(./windlass image --join "ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}")
          echo "$pinned" > "pinned-$ARCHITECTURE"
      - uses: actions/upload-artifact@v4
        with:
          name: pinned-${{ matrix.architecture }}
          path: pinned-*

  publish:
    needs: image
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
          path: dist
      - uses: sigstore/cosign-installer@v4.0.0
      # A stripped binary does not name its crates. The lock file has them, and those of the bundled guests.
      - uses: anchore/sbom-action@v0
        with:
          file: Cargo.lock
          format: spdx-json
          output-file: dist/windlass.spdx.json
          upload-artifact: false
          upload-release-assets: false
      # The tag could have moved, so what is signed is the digest that a join printed: the one with both images.
      - name: Sign the image, and attach the SBOM
        working-directory: dist
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          for file in pinned-*; do
            pinned=$(cat "$file")
            platforms=$(docker buildx imagetools inspect --raw "$pinned" | jq -c '[.manifests[].platform.architecture]')
            if [ "$platforms" = '["amd64","arm64"]' ]; then
              cosign sign --yes --recursive "$pinned"
              cosign attest --yes --type spdxjson --predicate windlass.spdx.json "$pinned"
              echo "$pinned" > IMAGE
            fi
          done
          test -s IMAGE
      - name: Sign and publish the binaries
        working-directory: dist
        run: |
          files=(windlass-linux-*.tar.gz windlass.spdx.json IMAGE)
          sha256sum "${files[@]}" > SHA256SUMS
          cosign sign-blob --yes --bundle SHA256SUMS.sigstore.json SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "${files[@]}" SHA256SUMS SHA256SUMS.sigstore.json
