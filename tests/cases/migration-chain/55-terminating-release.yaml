about: A terminating release vanishes with its finalizers, and is done.
source: design
command: [migrate, platform, --to, '56', -n, cozy-system]
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: cozystack-version
    namespace: cozy-system
    labels: {platform.cozystack.io/no-delete: 'true'}
  data: {version: '55'}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: prod-fluxcd
    namespace: tenant-a
    finalizers: [finalizers.fluxcd.io]
    deletionTimestamp: '2026-01-01T00:00:00Z'
  spec:
    chartRef: {kind: ExternalArtifact, name: cozystack-kubernetes-application-kubevirt-kubernetes-fluxcd}
expect:
  exit: 0
  changes:
    ConfigMap cozy-system/cozystack-version:
      data: {version: '56'}
    HelmRelease tenant-a/prod-fluxcd: deleted
