"""Who may use the explorer: whoever has the token in the printed address, on this machine."""

import secrets
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

from ..report.page import policy

HOST = "127.0.0.1"
_NO_TOKEN = (
    "This page needs the token in the address that `synsight explore` printed. Open that address first."
)


def guard(app: Flask, token: str, port: int, browser: str | None) -> None:
    """`browser` is the address of the home's Neo4j Browser, whose pages link to this server."""
    # A site that has pointed its own name at this machine is refused by its Host header.
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]
    cookie = f"synsight_token_{port}"  # Cookies are shared between ports.

    def is_token(text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), token.encode())

    @app.before_request
    def admit() -> None:
        own = request.host_url.removesuffix("/")
        if not (is_token(request.args.get("token", "")) or is_token(request.cookies.get(cookie, ""))):
            abort(403, _NO_TOKEN)
        if request.method == "POST" and request.headers.get("Origin", own) != own:
            abort(403, "Only the explorer's own pages may send an image.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "private, no-cache")
        response.headers["Content-Security-Policy"] = policy()
        # Browser shows our photographs, and under this policy Chromium takes its port for another site.
        # A real other site gets no photograph, as its requests come without the cookie.
        if request.path != "/photo":
            response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        if is_token(request.args.get("token", "")):
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
            if browser:  # This one holds no secret. It tells the script in Browser where we are.
                response.set_cookie(f"synsight_explore_{urlsplit(browser).port}", str(port), samesite="Lax")
        return response
