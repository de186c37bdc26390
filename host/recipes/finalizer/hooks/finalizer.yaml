phases: [post-delete]
script: scripts/finalizer.star
allow:
- {resource: configmaps, verbs: [list, patch], fields: [/metadata/finalizers]}
