phases: [post-install]
steps:
# Any answer of the webhook's own will do, and to a GET that is a refusal.
- probe: {service: gatekeeper-webhook-service, port: 443, scheme: https, path: /v1/admitlabel, status: [200, 400], timeout: 1m}
