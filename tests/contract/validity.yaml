# Writes that a server takes or refuses for what they hold. Each case creates an object, then perhaps gives it a `status`,
# and then perhaps patches it with `merge`. Its key is the reason for the last of those; the others succeed.
objects:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: shop}}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: growing}, provisioner: example.org/disk, allowVolumeExpansion: true}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: dials.strict.test}
  spec:
    group: strict.test
    scope: Namespaced
    names: {plural: dials, kind: Dial}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [mode, level]
              properties:
                mode: {type: string, enum: [up, down]}
                level: {type: integer, default: 2, minimum: 0, exclusiveMinimum: true, maximum: 10, multipleOf: 2}
                code: {type: string, pattern: '^[a-z]+$', minLength: 2, maxLength: 3}
                since: {type: string, format: date-time}
                port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
                tags: {type: array, minItems: 1, maxItems: 2, items: {type: string, maxLength: 1}}
                notes: {type: object, maxProperties: 1, additionalProperties: {type: string, minLength: 1}}
                owner: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self == oldSelf}]}
                source:
                  type: object
                  properties: {git: {type: string}, oci: {type: string}, tag: {type: string}}
                  oneOf: [{required: [git]}, {required: [oci]}]
                  not: {required: [git, tag]}
                  allOf: [{properties: {tag: {maxLength: 2}}}]

parts:
- &pod {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "a:1"}]}}
- &workload {spec: {selector: {matchLabels: {app: a}}, template: *pod}}
- &job {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
- &size {accessModes: [ReadWriteOnce], storageClassName: growing, resources: {requests: {storage: 2Gi}}}
- &set {spec: {selector: {matchLabels: {app: a}}, template: *pod, volumeClaimTemplates: [{metadata: {name: data}, spec: *size}]}}
- &bound {phase: Bound, capacity: {storage: 2Gi}}
- &service {spec: {ports: [{port: 80}]}}
- &dial {spec: {mode: up, owner: me}}

cases:
  secrets:
  - ok: {name: shop.db-1, create: {data: {a.b_C-1: "YQ=="}}}
  - Invalid: {name: Shop_DB, create: {}}
  - Invalid: {create: {data: {user: shop-admin}}}
  - Invalid: {create: {data: {user: "YQ"}}}
  - ok: {create: {data: {user: "YWJj\nYR=="}}}
  - Invalid: {create: {stringData: {conf/app.ini: a}}}
  - Invalid: {create: {stringData: {..a: a}}}
  - Invalid: {create: {metadata: {resourceVersion: "7"}}}
  - ok: {create: {type: kubernetes.io/tls, stringData: {tls.crt: "", tls.key: ""}}}
  - Invalid: {create: {type: kubernetes.io/tls, stringData: {tls.crt: a}}}
  - ok: {create: {type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{}"}}}
  - Invalid: {create: {type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: a}}}
  - ok: {create: {type: kubernetes.io/basic-auth, stringData: {password: a}}}
  - Invalid: {create: {type: kubernetes.io/basic-auth}}
  - ok: {create: {}, merge: {type: Opaque}}
  - Invalid: {create: {}, merge: {type: example.org/other}}
  - ok: {create: {immutable: true, stringData: {a: b}}, merge: {metadata: {labels: {a: b}}, stringData: {a: b}}}
  - Invalid: {create: {immutable: true, stringData: {a: b}}, merge: {stringData: {a: c}}}
  - Invalid: {create: {immutable: true}, merge: {immutable: false}}
  configmaps:
  - ok: {create: {data: {a: no base64}, binaryData: {b: "YQ=="}}, merge: {immutable: true}}
  - Invalid: {create: {data: {a b: c}}}
  - Invalid: {create: {data: {a: b}, binaryData: {a: "YQ=="}}}
  - Invalid: {create: {immutable: true}, merge: {data: {a: b}}}
  roles.rbac.authorization.k8s.io:
  - ok: {name: "shop:Reader", create: {}}
  rolebindings.rbac.authorization.k8s.io:
  - ok: {create: {roleRef: {kind: Role, name: a}}, merge: {roleRef: {apiGroup: rbac.authorization.k8s.io}}}
  - Invalid: {create: {roleRef: {kind: Role, name: a}}, merge: {roleRef: {name: b}}}
  deployments.apps:
  - ok: {create: *workload, merge: {spec: {template: {metadata: {labels: {tier: b}}}}}}
  - Invalid: {create: *workload, merge: {spec: {selector: {matchLabels: {tier: b}}, template: {metadata: {labels: {tier: b}}}}}}
  daemonsets.apps:
  - ok: {create: *workload}
  replicasets.apps:
  - ok: {create: *workload}
  statefulsets.apps:
  - ok: {create: *set, merge: {spec: {replicas: 3, podManagementPolicy: OrderedReady}}}
  - ok: {create: *set, merge: *set}
  - Invalid: {name: a.b, create: *set}
  - Invalid: {create: *set, merge: {spec: {serviceName: other}}}
  - Invalid: {create: *set, merge: {spec: {podManagementPolicy: Parallel}}}
  - Invalid: {create: *workload, merge: *set}
  - Invalid: {create: *set, merge: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {<<: *size, resources: {requests: {storage: 3Gi}}}}]}}}
  jobs.batch:
  - ok: {create: *job, merge: {spec: {backoffLimit: 1, template: {spec: {dnsPolicy: ClusterFirst}}}}}
  - ok: {create: *job, merge: *job}
  - Invalid: {create: *job, merge: {spec: {template: {spec: {containers: [{name: a, image: "a:2"}]}}}}}
  - Invalid: {name: a123456789b123456789c123456789d123456789e123456789f123456789g123, create: *job}
  cronjobs.batch:
  - ok: {create: {spec: {schedule: "0 0 * * *", jobTemplate: *job}}}
  - Invalid: {name: a123456789b123456789c123456789d123456789e123456789f12, create: {spec: {schedule: "0 0 * * *", jobTemplate: *job}}}
  services:
  - ok: {create: *service, merge: {spec: {selector: {app: a}}}}
  - Invalid: {name: 1st, create: *service}
  - Invalid: {create: *service, merge: {spec: {clusterIP: None}}}
  - ok: {create: {spec: {clusterIP: None, selector: {app: a}}}, merge: {spec: {clusterIP: None, selector: {app: b}}}}
  persistentvolumeclaims:
  - ok: {create: {spec: *size}, merge: {spec: {volumeName: disk, resources: {requests: {storage: 2048Mi}}}}}
  - Invalid: {create: {spec: *size}, merge: {spec: {accessModes: [ReadWriteMany]}}}
  - Invalid: {create: {spec: *size}, merge: {spec: {storageClassName: other}}}
  - Invalid: {create: {spec: *size}, merge: {spec: {resources: {requests: {storage: 1Gi}}}}}
  - ok: {create: {spec: *size}, status: *bound, merge: {spec: {resources: {requests: {storage: 3Gi}}}}}
  - Invalid: {create: {spec: *size}, status: *bound, merge: {spec: {resources: {requests: {storage: 1Gi}}}}}
  poddisruptionbudgets.policy:
  - ok: {create: {spec: {minAvailable: 1}}}
  dials.strict.test:
  - ok: {create: {spec: {mode: up, level: 10, code: ab, since: "2030-01-01T00:00:00+01:00", port: http, tags: [a], notes: {a: b}, source: {oci: a, tag: v1}}}}
  - ok: {create: *dial, merge: {spec: {mode: down, port: 80}}}
  - Invalid: {name: Dial, create: *dial}
  - Invalid: {create: {spec: {}}}
  - Invalid: {create: *dial, merge: {spec: {mode: null}}}
  - Invalid: {create: *dial, merge: {spec: {mode: sideways}}}
  - Invalid: {create: *dial, merge: {spec: {level: 0}}}
  - Invalid: {create: *dial, merge: {spec: {level: 12}}}
  - Invalid: {create: *dial, merge: {spec: {level: 3}}}
  - Invalid: {create: *dial, merge: {spec: {code: A1}}}
  - Invalid: {create: *dial, merge: {spec: {code: a}}}
  - Invalid: {create: *dial, merge: {spec: {code: abcd}}}
  - Invalid: {create: *dial, merge: {spec: {since: yesterday}}}
  - Invalid: {create: *dial, merge: {spec: {port: true}}}
  - Invalid: {create: *dial, merge: {spec: {tags: []}}}
  - Invalid: {create: *dial, merge: {spec: {tags: [a, b, c]}}}
  - Invalid: {create: *dial, merge: {spec: {tags: [ab]}}}
  - Invalid: {create: *dial, merge: {spec: {notes: {a: b, c: d}}}}
  - Invalid: {create: *dial, merge: {spec: {notes: {a: ""}}}}
  - Invalid: {create: *dial, merge: {spec: {owner: you}}}
  - Invalid: {create: *dial, merge: {spec: {source: {git: a, oci: b}}}}
  - Invalid: {create: *dial, merge: {spec: {source: {git: a, tag: b}}}}
  - Invalid: {create: *dial, merge: {spec: {source: {oci: a, tag: long}}}}
