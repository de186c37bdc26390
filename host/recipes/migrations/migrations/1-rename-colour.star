# The key `colour` is now `theme`.

def rename(settings):
    data = settings.get("data", {})
    if "colour" in data:
        data["theme"] = data.pop("colour")

def main():
    kube("configmaps", selector = "shop.example.org/role=settings").update_all(rename)
