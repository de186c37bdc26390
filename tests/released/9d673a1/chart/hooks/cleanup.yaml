# shop/hooks/cleanup.yaml
phases: [pre-delete]
steps:
- patch: {resource: deployments.apps, name: {{ toJson .Release.Name }}, merge: {spec: {replicas: 0}}}
- wait: {resource: pods, selector: {{ print "app=" .Release.Name | toJson }}, until: absent}
- delete: {resource: persistentvolumeclaims, selector: {{ print "app=" .Release.Name | toJson }}}
