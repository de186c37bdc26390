# windlass render script render --release demo -n shop -f tests/clusters/script-render.values.yaml --files tests
apiVersion: v1
kind: Service
metadata: {name: orders, namespace: shop, labels: {shop.example.org/role: backend}}
spec: {clusterIP: None, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {clusterIP: None, ports: [{port: 80}]}
