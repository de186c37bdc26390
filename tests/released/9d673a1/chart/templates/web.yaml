apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ toJson .Release.Name }} }
spec:
  selector: {matchLabels: {app: {{ toJson .Release.Name }} }}
  template:
    metadata: {labels: {app: {{ toJson .Release.Name }} }}
    spec: {containers: [{name: web, image: example.org/shop:1}]}
