# Only a fault leads to `old`, so the sweep has set that aside at first.
def main():
    maps = kube("configmaps")
    if attempt(lambda: maps.get("web")) and not values.get("mended"):
        maps.delete("old", wait = False)
