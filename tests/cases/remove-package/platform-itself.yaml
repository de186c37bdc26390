about: No override lets the platform remove itself.
source: design
command: [run, platform, remove-package, --set, package=cozystack.cozystack-platform, --set, resumeSuspended=true, --set,
  liftProtection=true, --set, acceptResourceLoss=true, --set, acceptNamespaceLoss=true, --wait-timeout, 1s]
before:
- apiVersion: cozystack.io/v1alpha1
  kind: Package
  metadata: {name: cozystack.cozystack-platform}
  spec:
    components:
      platform:
        values:
          bundles: {}
expect:
  exit: 1
  writes: none
  mentions: [platform-itself, Package cozystack.cozystack-platform]
  changes: {}
