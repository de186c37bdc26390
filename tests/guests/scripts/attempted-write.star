def main():
    failure = attempt(lambda: kube("configmaps").patch("web", {"data": {"size": "large"}}))
    if failure and values.get("mended"):
        warn(failure)
