# Stores every object at its kind's storage version, so that a later chart can drop the older versions.

def forget_old_versions(crd):
    crd["status"]["storedVersions"] = [version["name"] for version in crd["spec"]["versions"] if version["storage"]]

def main():
    count = kube(values["resource"], cluster_wide = True).touch_all()
    print("stored", count, "objects again")
    crds = kube("customresourcedefinitions.apiextensions.k8s.io", cluster_wide = True)
    crds.update(values["resource"], forget_old_versions, subresource = "status")
