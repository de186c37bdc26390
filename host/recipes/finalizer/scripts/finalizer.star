# Takes the finalizer of the chart's own controller, which is gone, off every ConfigMap. Other finalizers stay.

FINALIZER = "shop.example.org/cleanup"

def let_go(config_map):
    finalizers = config_map["metadata"].get("finalizers", [])
    if FINALIZER in finalizers:
        finalizers.remove(FINALIZER)

def main():
    kube("configmaps").update_all(let_go)
