# Stores every object at its kind's storage version, so that a later chart can drop the older versions.

def storage_versions(crd):
    return [version["name"] for version in crd["spec"]["versions"] if version["storage"]]

def main():
    resource = values["resource"]
    crds = kube("customresourcedefinitions.apiextensions.k8s.io", cluster_wide = True)
    before = crds.get(resource)
    if before == None:
        fail("there is no CRD " + resource)
    count = kube(resource, cluster_wide = True).touch_all()
    print("stored", count, "objects again")

    def forget_old_versions(crd):
        if storage_versions(crd) != storage_versions(before):
            fail("the storage version of %s has changed meanwhile; run this again" % resource)
        crd["status"]["storedVersions"] = storage_versions(crd)

    crds.update(resource, forget_old_versions, subresource = "status")
