phases: [pre-upgrade]
steps:
- delete: {resource: secrets, name: old}
- delete: {resource: persistentvolumeclaims, selector: app=shop}
- delete: {resource: jobs.batch, all: true, wait: false}
- delete: {resource: pods, fieldSelector: status.phase=Failed}
- delete: {resource: statefulsets.apps, name: db, cascade: orphan}
- delete: {resource: validatingwebhookconfigurations.admissionregistration.k8s.io, name: shop, clusterWide: true}
- delete: {resource: widgets.example.org, all: true, optional: true}
- delete: {resource: persistentvolumeclaims, all: true, where: [{field: [metadata, name], numbered: data-db-}]}
- patch: {resource: deployments.apps, name: web, merge: {spec: {replicas: 0}}}
- patch: {resource: namespaces, name: shop, clusterWide: true, merge: {metadata: {labels: {tier: gold}}}}
- patch: {resource: configmaps, name: settings, merge: {metadata: {annotations: {old: null}}}}
- patch: {resource: widgets.example.org, name: a, merge: {metadata: {finalizers: null}}}
- wait: {resource: jobs.batch, name: schema, until: {condition: Complete}, timeout: 2m}
- wait: {resource: pods, selector: app=shop, until: absent}
- wait: {resource: secrets, name: tls, until: present}
- wait: {resource: persistentvolumeclaims, name: data, until: present, where: [{field: [status, phase], in: [Bound]}]}
- restart: {resource: deployments.apps, name: web}
- wait: {resource: deployments.apps, name: web, until: rolledOut}
