# windlass render platform removal-plan --set package=cozystack.cert-manager
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata: {name: cozystack.cozystack-platform}
spec:
  components:
    platform:
      values:
        bundles:
          disabledPackages: [cozystack.cert-manager]
---
apiVersion: v1
kind: Secret
metadata:
  name: sh.helm.release.v1.cozystack-platform.v1
  namespace: cozy-system
  labels: {owner: helm, name: cozystack-platform, version: '1', status: deployed}
type: helm.sh/release.v1
# Manifest: Package cozystack.networking (kept). Config: {"bundles": {"disabledPackages":
# ["cozystack.cert-manager"]}}
data: {release: SDRzSUFBQUFBQUFDQTAyUXdXN0RJQXlHWHdWeExxbHk1U2wyMnFYMDRJS1RvSUJCbUhicW9yejdJSnU2M214L3YrM2YzaVJCUkttRnRPbjd5UlhzcW5LQU9xVVM1VWtjbERQWWwwUnhVK0hCSGxqWUoycGtiRmtFOGhOeTdVS2xsQ0hJL3ZOWG9jVnIrT0RUK1RGQ3lBdU1obFpQVG91UFZvY1pEVVdzNEtDQ05pUkUzL3plU0ZpL1Vta2RjNmRBbENyVU5weTEyQllNY2VEbFhKRFR2VmhVT1FWdm4xcXNpSGszMU4zYVJKT2ZtN3ROM3U3a0F2SVJPODl3QytqK1RQVGk1ZjhYZzhWU1ZUdXRvU0t2Kzc3L0FIZEx1elV4QVFBQQ==}
---
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata:
  name: cozystack.cert-manager
  annotations: {helm.sh/resource-policy: keep}
spec: {variant: default}
---
apiVersion: cozystack.io/v1alpha1
kind: PackageSource
metadata: {name: cozystack.cert-manager}
spec:
  variants:
  - name: default
    components:
    - name: cert-manager
      install: {namespace: cozy-cert-manager}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cert-manager
  namespace: cozy-cert-manager
  labels: {cozystack.io/package: cozystack.cert-manager}
  ownerReferences:
  - {apiVersion: cozystack.io/v1alpha1, kind: Package, name: cozystack.cert-manager, controller: true}
spec: {interval: 5m, suspend: true}
status:
  storageNamespace: cozy-cert-manager
  history:
  - {name: cert-manager, version: 1}
---
apiVersion: v1
kind: Secret
metadata:
  name: sh.helm.release.v1.cert-manager.v1
  namespace: cozy-cert-manager
  labels: {owner: helm, name: cert-manager, version: '1', status: deployed}
  ownerReferences:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: cert-manager}
type: helm.sh/release.v1
# Manifest: ServiceAccount controller, ConfigMap acme-account, ConfigMap root-ca (kept), Namespace cozy-issuers.
data: {release: SDRzSUFBQUFBQUFDQTVXUU1XOENNUXlGLzBxVXVhRml6Vll4MDZWU3B5eVdNUkJ4c1NQSGR4SWcvbnR6bkZnUVF1cm85NTYvSi92cUdRcjU2RHlTV2lqQWNDRDFIKzZ1dHdxNG1ISTVoK2ZFUk5xeWNQZlhmZXBHM2xPek9SNUNTQXcxL3k2SjZLWjE0bFBtWFhRL3BGTkcra0tVa1MxeElZTWRHRVIzblJ1alEyRlRHUWJTVytJM29JM3dQaCsyVUY4d0FBc0ZXQ3IrVDBuczNNSlJFUXNJc3dETVltQjl2ZldhSXcxbDFZNmZTazFHUlFwVmhvem42RTVFOVgzajkrT3ZMMi92Yjg2dGpYMnRVL3p0RDV1UzZ3R2ZBUUFB}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: controller
  namespace: cozy-cert-manager
  ownerReferences:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: cert-manager}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: acme-account
  namespace: cozy-cert-manager
  labels: {platform.cozystack.io/no-delete: 'true'}
  ownerReferences:
  - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: cert-manager}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: root-ca
  namespace: cozy-cert-manager
  labels: {platform.cozystack.io/no-delete: 'true'}
  annotations: {helm.sh/resource-policy: keep}
---
apiVersion: v1
kind: Namespace
metadata: {name: cozy-issuers}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: vault-data, namespace: cozy-issuers}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: cozystack.io/v1alpha1
kind: Package
metadata: {name: cozystack.ingress}
spec: {variant: default}
---
apiVersion: cozystack.io/v1alpha1
kind: PackageSource
metadata: {name: cozystack.ingress}
spec:
  variants:
  - name: default
    dependsOn: [cozystack.cert-manager]
