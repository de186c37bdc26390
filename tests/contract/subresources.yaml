steps:
- ok: {write: {to: &w {resource: widgets.contract.test, namespace: shop, name: w}, action: {merge: {spec: {colour: blue}, status: {replicas: 9}}}}}
- ok: {write: {to: {<<: *w, subresource: status}, action: {merge: {spec: {colour: green}, status: {ready: true}}}}}
- ok: {get: {<<: *w, subresource: status}}
- ok: {get: &scale {<<: *w, subresource: scale}}
- ok: {write: {to: *scale, action: {merge: {spec: {replicas: 5}}}}}
- ok: {get: *w}
- NotFound: {write: {to: {<<: *scale, name: none}, action: {merge: {spec: {replicas: 5}}}}}
- ok: {write: {to: &new {<<: *w, name: new}, action: {create: {spec: {replicas: 1}, status: {replicas: 1}}}}}
- ok: {get: *new}
