# Makes a password once. A template's `lookup` finds nothing under Argo CD, and so makes a new one on every sync.
# The Secret outlives the release, as the claims do whose data it unlocks.

def new_secret():
    return {"stringData": {"password": random.text(32)}}

def main():
    secret = kube("secrets").ensure(values["secret"], new_secret)
    if not secret.get("data", {}).get("password"):
        fail("the Secret %s has nothing under the key `password`; add it, or delete the Secret" % values["secret"])
