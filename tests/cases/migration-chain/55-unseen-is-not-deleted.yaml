about: A release that cannot be fetched again is not deleted, and its patches stay.
source: design
command: [migrate, platform, --to, '56', -n, cozy-system]
faults:
- verbs: [get]
  resource: helmreleases
  answer: 403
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
  spec:
    chartRef: {kind: ExternalArtifact, name: cozystack-kubernetes-application-kubevirt-kubernetes-fluxcd}
expect:
  exit: 1
  mentions: [tenant-a/prod-fluxcd]
  changes:
    HelmRelease tenant-a/prod-fluxcd:
      metadata: {finalizers: null}
      spec: {suspend: true}
