# The server asks the webhook about a dry run too, so one that passes shows that the whole API works.

def try_certificate():
    spec = {"secretName": "check", "dnsNames": ["check.example"], "issuerRef": {"name": "check"}}
    kube("certificates.cert-manager.io").create({"metadata": {"generateName": "check-"}, "spec": spec}, dry_run = True)

def main():
    for _ in range(12):
        if attempt(try_certificate) == None:
            return
        time.sleep("5s")
    fail("the API of cert-manager has not come up in a minute")
