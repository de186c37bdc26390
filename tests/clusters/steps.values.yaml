steps:
- patch: {resource: deployments.apps, name: '${release}', merge: {spec: {replicas: 0}}}
- wait:
    resource: deployments.apps
    name: ${release}
    where: [{field: [status, replicas], notIn: [0, null]}]
    until: absent
    timeout: 30s
- wait: {resource: helmreleases.helm.toolkit.fluxcd.io, name: '${release}-db', until: {condition: Ready}, timeout: 30s}
- patch:
    resource: configmaps
    selector: app=${release}
    merge: {metadata: {annotations: {helm.sh/resource-policy: keep}}}
- delete:
    resource: persistentvolumeclaims
    all: true
    where: [{field: [metadata, name], numbered: 'data-${release}-'}]
    wait: false
- delete: {resource: secrets, name: ['${release}-tls', '${release}-token'], timeout: 30s}
- delete:
    resource: ingresses.networking.k8s.io
    selector: acme.cert-manager.io/http01-solver=true
    where: [{field: [spec, rules, 0, host], in: ['${release}.example.org']}]
    timeout: 30s
  onFailure: warn
