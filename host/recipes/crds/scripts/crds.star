# Applies the CRDs, which Helm's own crds/ folder does only once, and waits until they are served.

def main():
    crds = kube("customresourcedefinitions.apiextensions.k8s.io", cluster_wide = True)
    names = []
    for path in values["paths"]:
        for crd in yaml.decode_all(read(path)):
            if not crd:
                continue
            if crd.get("kind") != "CustomResourceDefinition":
                fail("%s holds a %s, and not only CRDs" % (path, crd.get("kind")))

            # Helm deletes a CRD that leaves the templates, and all objects of its kind with it.
            annotations = crd["metadata"].get("annotations") or {}
            crd["metadata"]["annotations"] = annotations | {"helm.sh/resource-policy": "keep"}
            crd.pop("status", None)
            crds.apply(crd, force = True)
            names.append(crd["metadata"]["name"])
    for name in names:
        crds.wait(name, {"condition": "Established"})
