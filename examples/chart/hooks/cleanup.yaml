{{- if .Values.deleteData }}
phases: [pre-delete]
steps:
- delete:
    resource: persistentvolumeclaims
    all: true
    where: [{field: [metadata, name], numbered: 'data-${release}-'}]
    wait: false
{{- end }}
