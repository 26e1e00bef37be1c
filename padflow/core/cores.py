"""How much of the machine there is to use."""


def core_count() -> int:
    """The cores that this process may use. A batch scheduler or a container's quota allows fewer than there are."""
    from joblib import cpu_count

    return cpu_count()
