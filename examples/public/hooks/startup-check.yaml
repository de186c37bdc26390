phases: [post-install]
script: scripts/startup-check.star
allow:
- {resource: certificates.cert-manager.io, verbs: [create]}
