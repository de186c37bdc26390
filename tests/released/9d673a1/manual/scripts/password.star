# scripts/password.star
def new_secret():
    return {"stringData": {"password": random.text(32)}}

def point_at_secret(settings):
    settings.setdefault("data", {})["passwordSecret"] = values["secret"]

def main():
    kube("secrets").ensure(values["secret"], new_secret)
    kube("configmaps", selector = "role=settings").update_all(point_at_secret)
