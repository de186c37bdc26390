# cluster.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: shop, labels: {role: settings}}
data: {theme: blue}
