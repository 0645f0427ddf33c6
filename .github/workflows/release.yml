# Publishes the package that a tag such as `jobset-operator@0.2.0` names. See docs/releasing.md.
name: Release

on:
  push:
    tags: ['*@*']

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  # Only this job and `standalone` run the dependencies' code on the runner, and they may write nowhere.
  pack:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      version: ${{ steps.tag.outputs.version }}
      channel: ${{ steps.tag.outputs.channel }}
      operator: ${{ steps.tag.outputs.operator }}
      registry: ${{ steps.tag.outputs.registry }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false

      - name: Read the tag
        id: tag
        run: node tools/build/read-tag.mjs "$GITHUB_REF_NAME" "$GITHUB_REPOSITORY_OWNER" >> "$GITHUB_OUTPUT"
      - run: npm run setup

      - if: steps.tag.outputs.operator
        uses: azure/setup-helm@9bc31f4ebc9c6b171d7bfbaa5d006ae7abdb4310 # v5.0.1
        with:
          version: v4.2.0
      - name: Point the chart and the manifests at the image
        if: steps.tag.outputs.operator
        env:
          FOLDER: ${{ steps.tag.outputs.folder }}
          REGISTRY: ${{ steps.tag.outputs.registry }}
        run: |
          node tools/build/generate.mjs --registry "$REGISTRY"
          helm package "$FOLDER/chart" --destination release/chart
          mkdir -p release/assets
          cp "$FOLDER"/manifests/* "$FOLDER/dist/bin/sbom.cdx.json" release/assets
          cp deploy/monitoring/{alerts.yaml,dashboard.json} release/assets
          awk 'FNR == 1 { print "---" } 1' "$FOLDER"/chart/definitions/*.*.yaml > release/assets/crds.yaml

      - name: Pack
        env:
          FOLDER: ${{ steps.tag.outputs.folder }}
        # npm refuses provenance unless `repository` names the one that runs this workflow.
        run: |
          npm pkg set --workspace "$FOLDER" repository.type=git repository.directory="$FOLDER" \
            repository.url="git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          mkdir -p release/npm
          npm pack --workspace "$FOLDER" --pack-destination release/npm
      - name: Check that it installs, which takes the packages that it pins
        run: npm install --prefix "$RUNNER_TEMP/consumer" --ignore-scripts "$PWD"/release/npm/*.tgz

      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: release
          path: release
          if-no-files-found: error

  image:
    needs: pack
    if: needs.pack.outputs.operator
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
      id-token: write
    env:
      REGISTRY: ${{ needs.pack.outputs.registry }}
      IMAGE: ${{ needs.pack.outputs.registry }}/headway-${{ needs.pack.outputs.operator }}-operator
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
          path: ${{ runner.temp }}/release
      - uses: docker/setup-buildx-action@37fe631027851001ddb9b187196cc803df7f5f0e # v4.3.0
      - uses: sigstore/cosign-installer@6f9f17788090df1f26f669e9d70d6ae9567deba6 # v4.1.2
      - uses: azure/setup-helm@9bc31f4ebc9c6b171d7bfbaa5d006ae7abdb4310 # v5.0.1
        with:
          version: v4.2.0
      - uses: docker/login-action@4907a6ddec9925e35a0a9e82d7399ccc52663121 # v4.1.0
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - id: build
        uses: docker/build-push-action@53b7df96c91f9c12dcc8a07bcb9ccacbed38856a # v7.3.0
        with:
          context: .
          file: deploy/Dockerfile
          build-args: OPERATOR=${{ needs.pack.outputs.operator }}
          platforms: linux/amd64,linux/arm64
          tags: ${{ env.IMAGE }}:${{ needs.pack.outputs.version }}
          labels: |
            org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
            org.opencontainers.image.revision=${{ github.sha }}
            org.opencontainers.image.version=${{ needs.pack.outputs.version }}
          provenance: mode=max
          # This scan finds the base image's packages, but cannot see into the bundle.
          sbom: true
          push: true

      - name: Sign the image, and attest the libraries in its bundle
        env:
          DIGEST: ${{ steps.build.outputs.digest }}
        run: |
          cosign sign --yes --recursive "$IMAGE@$DIGEST"
          cosign attest --yes --type cyclonedx \
            --predicate "$RUNNER_TEMP/release/assets/sbom.cdx.json" "$IMAGE@$DIGEST"

      - name: Push the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          helm push "$RUNNER_TEMP"/release/chart/*.tgz "oci://$REGISTRY/charts"

  npm:
    # An operator's package holds a chart, which is of no use before its image.
    needs: [pack, image]
    if: ${{ !cancelled() && !failure() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
          package-manager-cache: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
      - run: npm publish ./npm/*.tgz --tag "$CHANNEL"
        env:
          CHANNEL: ${{ needs.pack.outputs.channel }}
          # For a package's first version only. After that, npm trusts this workflow itself.
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}

  standalone:
    needs: pack
    if: startsWith(github.ref_name, 'cli@')
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: |
          npm run setup
          npm run standalone -- standalone
          tar -xzf standalone/*.tar.gz -C "$RUNNER_TEMP"
          "$RUNNER_TEMP/headway" --version
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: standalone-${{ matrix.runner }}
          path: standalone
          if-no-files-found: error

  announce:
    needs: [pack, npm, standalone]
    if: ${{ !cancelled() && needs.npm.result == 'success' && needs.standalone.result != 'failure' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
      - if: needs.standalone.result == 'success'
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: standalone-*
          path: assets
          merge-multiple: true
      - if: needs.standalone.result == 'success'
        run: node tools/build/krew.mjs assets "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" > assets/headway.yaml
      - run: |
          shopt -s nullglob
          gh release create "$GITHUB_REF_NAME" assets/* --repo "$GITHUB_REPOSITORY" \
            --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          IS_PRERELEASE: ${{ needs.pack.outputs.channel == 'next' }}
