phases: [post-install, post-upgrade]
schedule: 0 0 1 * *
script: scripts/hubble-certificates.star
values:
  certificates:
    hubble-server-certs: {name: '*.default.hubble-grpc.cilium.io', usages: [server, client]}
    hubble-relay-client-certs: {name: '*.hubble-relay.cilium.io', usages: [client]}
allow:
- {resource: secrets, name: [cilium-ca, hubble-server-certs, hubble-relay-client-certs], verbs: [get, create, patch]}
