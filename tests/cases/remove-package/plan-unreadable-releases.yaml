about: A record that does not decode or parse, a history without a record and a remote release each block, and none is quoted.
  A release that was never installed does not block.
source: design
command: [render, platform, removal-plan, --set, package=cozystack.shop]
faults:
- verbs: [read]
  resource: secrets
  namespace: cozy-far
  answer: 403
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: cozystack.shop}
  spec: {variant: default}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: bad-json
    namespace: cozy-shop
    labels: {cozystack.io/package: cozystack.shop}
  spec: {interval: 5m}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.bad-json.v1
    namespace: cozy-shop
    labels: {owner: helm, name: bad-json, version: '1', status: deployed}
  type: helm.sh/release.v1
  # Not compressed: {"hooks": "hunter2-4711"}
  data: {release: ZXlKb2IyOXJjeUk2SUNKb2RXNTBaWEl5TFRRM01URWlmUT09}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: bad-yaml
    namespace: cozy-shop
    labels: {cozystack.io/package: cozystack.shop}
  spec: {interval: 5m}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.bad-yaml.v1
    namespace: cozy-shop
    labels: {owner: helm, name: bad-yaml, version: '1', status: deployed}
  type: helm.sh/release.v1
  # Manifest: password: [hunter2-4711
  data: {release: SDRzSUFBQUFBQUFDQXgyS1N3cUFJQkJBcnlLenpvVVJCRjZsTnBNYUJUbUtZMFZGZDg5Y3ZzOERoTjZCRmpDaGxSZjZEUnBSSFVjME5aaHdYNUtYRVA5eXVNUnJvT0pWSVkrMHpvN3p2MFZrUGtPeVdnekxUdG1sVm5hOVVpUEIrd0V3UHFiZ1pRQUFBQT09}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: lost
    namespace: cozy-shop
    labels: {cozystack.io/package: cozystack.shop}
  spec: {interval: 5m}
  status:
    history:
    - {name: lost}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.lost.v1
    namespace: cozy-shop
    labels: {owner: helm, name: lost, version: '1', status: superseded}
  type: helm.sh/release.v1
  # Manifest: empty.
  data: {release: SDRzSUFBQUFBQUFDQTZ0V3lrdk1UVld5VWxES3lTOHVVZEpSQVBPTEN4S1R3WUxKK1ZXVnVzVVorUVVnbWJMVW91TE0vRHlndUNHUWw1dVlsNW1XQ3RRRFZLWlVDd0FiUUNQTlNBQUFBQT09}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.lost.v2
    namespace: cozy-shop
    labels: {owner: helm, name: lost, version: '2', status: uninstalled}
  type: helm.sh/release.v1
  # Manifest: empty.
  data: {release: SDRzSUFBQUFBQUFDQTZ0V3lrdk1UVld5VWxES3lTOHVVZEpSQVBPTEN4S1R3WUxKK1ZXVnVzVVorUVVnbWJMVW91TE0vRHlndUJHUWw1dVlsNW1XQ3RRRFZLWlVDd0I1bmFVblNBQUFBQT09}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: new
    namespace: cozy-shop
    labels: {cozystack.io/package: cozystack.shop}
  spec: {interval: 5m}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: remote
    namespace: cozy-far
    labels: {cozystack.io/package: cozystack.shop}
  spec:
    interval: 5m
    kubeConfig:
      secretRef: {name: far}
expect:
  exit: 0
  writes: none
  hides: [hunter2-4711]
  value:
    package: cozystack.shop
    installed: true
    disablingDeletes: false
    releases:
    - release: cozy-far/remote
      revision: null
      deletes: []
      keeps: []
      keptButLost: []
      hooks: []
    - release: cozy-shop/bad-json
      revision: null
      deletes: []
      keeps: []
      keptButLost: []
      hooks: []
    - release: cozy-shop/bad-yaml
      revision: null
      deletes: []
      keeps: []
      keptButLost: []
      hooks: []
    - release: cozy-shop/lost
      revision: null
      deletes: []
      keeps: []
      keptButLost: []
      hooks: []
    - release: cozy-shop/new
      revision: null
      deletes: []
      keeps: []
      keptButLost: []
      hooks: []
    crds: []
    namespaces: []
    blockers:
    - {code: unreadable-release, object: HelmRelease cozy-far/remote, override: null}
    - {code: unreadable-release, object: HelmRelease cozy-shop/bad-json, override: null}
    - {code: unreadable-release, object: HelmRelease cozy-shop/bad-yaml, override: null}
    - {code: unreadable-release, object: HelmRelease cozy-shop/lost, override: null}
  changes: {}
