about: A package that the platform's record disables, and its values no longer do, is about to come back.
source: design
command: [render, platform, removal-plan, --set, package=cozystack.shop]
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: cozystack.cozystack-platform}
  spec:
    components:
      platform:
        values:
          bundles: {}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.cozystack-platform.v1
    namespace: cozy-system
    labels: {owner: helm, name: cozystack-platform, version: '1', status: deployed}
  type: helm.sh/release.v1
  # Manifest: empty. Config: {"bundles": {"disabledPackages": ["cozystack.shop"]}}
  data: {release: SDRzSUFBQUFBQUFDQTBXTnNRN0NNQXhFZjZYeVRKRlkrUXAyeE9BbVRvbWEyRkVka0tES3YrTm1vTnZkdlNmZEJveVo0RHFBays5SEs3cGxMQWxya0RYRGFlaFVDN3EvTXFwWjFObWJWbzNDUmk3V01uSU1wSFVYZCtxRVE1eXRiVEM5MkNmU25uMVVuQkw1bXozaDNNZjc4WDNXcHhSNHROWitUeHZaY1prQUFBQT0=}
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: cozystack.shop}
  spec: {variant: default}
expect:
  exit: 0
  writes: none
  value:
    package: cozystack.shop
    installed: true
    disablingDeletes: false
    releases: []
    crds: []
    namespaces: []
    blockers:
    - {code: not-disabled, object: Package cozystack.shop, override: null}
  changes: {}
