# A helper: it only reads, and returns a ConfigMap with the address of each backend.

def address(service):
    return "%s.%s.svc:%d" % (service["metadata"]["name"], namespace, service["spec"]["ports"][0]["port"])

def main():
    services = kube("services", selector = "shop.example.org/role=backend").list()
    return [{
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": release + "-proxy"},
        "data": {"proxy.yaml": yaml.encode({"backends": [address(service) for service in services]})},
    }]
