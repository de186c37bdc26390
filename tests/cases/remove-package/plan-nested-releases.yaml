about: A HelmRelease that an uninstall deletes joins the plan, once, even in a cycle.
source: design
command: [render, platform, removal-plan, --set, package=cozystack.shop]
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: cozystack.shop}
  spec: {variant: default}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: shop
    namespace: cozy-shop
    labels: {cozystack.io/package: cozystack.shop}
  spec: {interval: 5m}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.shop.v1
    namespace: cozy-shop
    labels: {owner: helm, name: shop, version: '1', status: deployed}
  type: helm.sh/release.v1
  # Manifest: HelmRelease inner.
  data: {release: SDRzSUFBQUFBQUFDQXpXTlFRN0NJQkJGcnpKaExSaGRjZ0xYTGx5eG1jQTBuUlFHVXJCUm05NWRXdVB5dmYrU3Z5ckJSTXFDcW1NdTZnUUgxNEwra0Q1LzN2cS9MRFJYenRMOXBWTkM0WUZxMnpPdHRSTXMvUGdWRmthS3liU2M0OFRORFBINThzRndQaTlYSnhOTHNIRHJ3WjBpWVNVbmlSb0diR2hoM2Q4dHNBak5teE8xZlFIR3JYc0NvQUFBQUE9PQ==}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {name: inner, namespace: cozy-shop}
  spec: {suspend: true}
- apiVersion: v1
  kind: Secret
  metadata:
    name: sh.helm.release.v1.inner.v1
    namespace: cozy-shop
    labels: {owner: helm, name: inner, version: '1', status: deployed}
  type: helm.sh/release.v1
  # Manifest: HelmRelease shop, ConfigMap settings.
  data: {release: SDRzSUFBQUFBQUFDQTIyTk1RK0NNQkNGLzByVDJXSnc3T3JpNHVMZzFPVUNCMXhvcncwdFJDWDhkMXVNazQ3MzNmZmVXeVdEUTZtRkpHYWM1RUhzSUFab2R0cjQxMVBGd1lmeVdYQ0s1RG56T2w4T21EcU1xV2hLS2NNUTZQNHh0QmpRdWlwNWIwZEtWV2ZuUjlOVzVJL0x5ZkJJM0dweHljSU5MVUpFd3c0VHRKQkFpN1dzYTFFV044TS90VXY5elo4OWQ5UmZJZnhMWTByRWZjd05jbnNEeTlpNTZPSUFBQUE9}
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: cozy-shop
    labels: {platform.cozystack.io/no-delete: 'true'}
expect:
  exit: 0
  writes: none
  value:
    package: cozystack.shop
    installed: true
    disablingDeletes: false
    releases:
    - release: cozy-shop/inner
      revision: 1
      deletes: [ConfigMap cozy-shop/settings, HelmRelease cozy-shop/shop]
      keeps: []
      keptButLost: []
      hooks: []
    - release: cozy-shop/shop
      revision: 1
      deletes: [HelmRelease cozy-shop/inner]
      keeps: []
      keptButLost: []
      hooks: []
    crds: []
    namespaces: []
    blockers:
    - {code: protected, object: ConfigMap cozy-shop/settings, override: liftProtection}
    - {code: suspended, object: HelmRelease cozy-shop/inner, override: resumeSuspended}
  changes: {}
