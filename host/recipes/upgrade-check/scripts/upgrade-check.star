# Stops an upgrade that would strand queues, and says what to do.

def main():
    queues = kube("configmaps", selector = "shop.example.org/role=queue").list()
    classic = [queue["metadata"]["name"] for queue in queues if queue.get("data", {}).get("engine") == "classic"]
    if classic:
        fail("this version has no classic engine; first set `engine: stream` in " + ", ".join(classic))
