from .outdated import drop_outdated  # noqa: F401
