about: The platform's own Package has that one blocker, and nothing else is planned.
source: design
command: [render, platform, removal-plan, --set, package=cozystack.cozystack-platform]
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: cozystack.cozystack-platform}
  spec:
    components:
      platform:
        values:
          bundles: {}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: cozystack-platform
    namespace: cozy-system
    labels: {cozystack.io/package: cozystack.cozystack-platform}
  spec: {suspend: true}
expect:
  exit: 0
  writes: none
  value:
    package: cozystack.cozystack-platform
    installed: true
    disablingDeletes: false
    releases: []
    crds: []
    namespaces: []
    blockers:
    - {code: platform-itself, object: Package cozystack.cozystack-platform, override: null}
  changes: {}
