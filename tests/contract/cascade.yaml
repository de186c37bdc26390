collect: true
dryRun: false
steps:
# In the background, dependents go once their owner has.
- ok: {write: {to: &held {resource: configmaps, namespace: shop, name: held}, action: {delete: Background}}}
- ok: {get: &child {<<: *held, name: child-of-held}}
- ok: {write: {to: *held, action: &free {merge: {metadata: {finalizers: null}}}}}
- ok: {wait: {timeoutMs: 60000, targets: [{of: *child, until: absent}]}}
# In the foreground, the owner stays until they have gone.
- ok: {write: {to: &b {<<: *held, name: b}, action: {delete: Foreground}}}
- ok:
    wait:
      timeoutMs: 60000
      targets: [{of: &blocker {<<: *held, name: child-of-b}, until: {present: [{notIn: {field: [metadata, deletionTimestamp], values: [null]}}]}}]
- ok: {get: *b}
- ok: {write: {to: *blocker, action: *free}}
- ok: {wait: {timeoutMs: 60000, targets: [{of: *b, until: absent}]}}
# Orphans stay, without their reference.
- ok: {write: {to: &w {resource: widgets.contract.test, namespace: shop, name: w}, action: {delete: Orphan}}}
- ok: {wait: {timeoutMs: 60000, targets: [{of: *w, until: absent}]}}
- ok: {get: {<<: *held, name: child-of-w}}
# A namespace takes its contents along, and a CRD its kind.
- ok: {write: {to: &other {resource: namespaces, name: other}, action: {delete: Background}}}
- ok: {wait: {timeoutMs: 60000, targets: [{of: *other, until: absent}]}}
- NotFound: {get: {resource: configmaps, namespace: other, name: a}}
- ok: {write: {to: &crd {resource: customresourcedefinitions.apiextensions.k8s.io, name: widgets.contract.test}, action: {delete: Background}}}
- ok: {wait: {timeoutMs: 60000, targets: [{of: *crd, until: absent}, {of: {resource: widgets.contract.test}, until: absent}]}}
