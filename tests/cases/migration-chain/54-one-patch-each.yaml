about: The label and both images go in one patch, and a Redis that is right gets none.
source: design
command: [migrate, platform, --to, '55', -n, cozy-system]
before:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: cozystack-version
    namespace: cozy-system
    labels: {platform.cozystack.io/no-delete: 'true'}
  data: {version: '54'}
- apiVersion: databases.spotahome.com/v1
  kind: RedisFailover
  metadata: {name: bare, namespace: tenant-a}
- apiVersion: databases.spotahome.com/v1
  kind: RedisFailover
  metadata:
    name: right
    namespace: tenant-a
    labels: {redis-failover.freshworks.com/operator-group: cozystack}
  spec:
    redis: {image: 'redis:7'}
    sentinel: {image: 'redis:7'}
expect:
  exit: 0
  requests: {patch redisfailovers: 1}
  changes:
    ConfigMap cozy-system/cozystack-version:
      data: {version: '55'}
    RedisFailover tenant-a/bare:
      metadata:
        labels: {redis-failover.freshworks.com/operator-group: cozystack}
      spec:
        redis: {image: 'redis:6.2.6-alpine'}
        sentinel: {image: 'redis:6.2.6-alpine'}
