# Makes a password once. A template's `lookup` finds nothing under Argo CD, and so makes a new one on every sync.

def new_secret():
    return {"stringData": {"password": random.text(32)}}

def main():
    kube("secrets").ensure(values["secret"], new_secret)
