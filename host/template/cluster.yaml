# A cluster for --objects. `kubectl get -o yaml` writes such a file from a real one.
apiVersion: v1
kind: ConfigMap
metadata: {name: my-guest-version, namespace: demo}
data: {version: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: demo, labels: {example.org/role: settings}}
data: {colour: blue}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: billing, namespace: demo, labels: {example.org/role: settings, example.org/tier: gold}}
data: {colour: green}
