# Makes the webhook's certificate once, and has the apiserver trust it after every upgrade.

def new_secret():
    authority = tls.authority(release + " webhook authority")
    server = tls.certificate(["%s.%s.svc" % (release, namespace)], authority)
    return {
        "type": "kubernetes.io/tls",
        "stringData": {"ca.crt": authority["cert"], "tls.crt": server["cert"], "tls.key": server["key"]},
    }

def main():
    secret = kube("secrets").ensure(release + "-tls", new_secret)

    def trust(configuration):
        for webhook in configuration["webhooks"]:
            webhook["clientConfig"]["caBundle"] = secret["data"]["ca.crt"]

    kube("validatingwebhookconfigurations.admissionregistration.k8s.io", cluster_wide = True).update(release, trust)
