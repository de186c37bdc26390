def main():
    found = []
    failure = attempt(lambda: found.append(kube("secrets").get("token")))
    if failure and values.get("mended"):
        warn("the token is not checked:", failure)
    elif not any(found):
        attempt(lambda: kube("secrets").patch("token", {"stringData": {"k": "reset"}}))
