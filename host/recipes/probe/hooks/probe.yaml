phases: [test]
steps:
- probe:
    service: {{ FULL_NAME | toJson }}
    port: {{ (.Values.service).port | default 80 }}
    path: /
    timeout: 20s
