"""The explorer's addresses: one for each view, one for photographs, and one that takes a new image."""

import hashlib
import io
import re
import shutil
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from flask import Flask, Response, abort, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from ..core.files import whole
from ..errors import SynsightError
from ..report import page

if TYPE_CHECKING:
    from ..tasks.api import Synsight

MOST_BYTES = 64 * 2**20  # of an image that is dropped in


def create_app(graph: "Synsight[Any]") -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES

    @app.get("/")
    @app.get("/<name>")
    def show(name: str = "home") -> ResponseReturnValue:
        view = graph.view(name, {key: text for key, text in request.args.items() if key != "token"})
        if name == "node":
            return redirect(page.Live(None, None).link(view.name, **view.arguments))
        return page.live(view), 400 if view.content.get("error") else 200

    @app.get("/photo")
    def photo() -> Response:
        arguments, content = request.args, io.BytesIO()
        try:
            found = graph.picture(
                arguments["key"], arguments.get("size", 320, int), arguments.get("mark", "")
            )
        except SynsightError as error:
            abort(404, str(error))
        found.save(content, "JPEG", quality=85, exif=b"", xmp=b"", comment=b"")
        return Response(
            content.getvalue(), headers={"Cache-Control": "private, max-age=60"}, mimetype="image/jpeg"
        )

    @app.post("/explain")
    def explain() -> ResponseReturnValue:
        """Keep the image in the home, where the graph can point to it, and go to its card."""
        sent, model = request.files["image"], request.form["model"]
        content = sent.read()
        folder = graph.home / "images" / hashlib.sha256(content).hexdigest()[:16]
        file, new = folder / _file_name(sent.filename or ""), not folder.exists()
        with whole(file) as draft:
            draft.write_bytes(content)
        try:
            graph.explain(file, model)
        except SynsightError as error:
            if new:
                shutil.rmtree(folder)
            raise SynsightError(str(error).replace(str(file), file.name)) from error
        return redirect(page.Live(model, None).link("image", file=file), 303)

    @app.errorhandler(SynsightError)
    def mistake(error: SynsightError) -> ResponseReturnValue:
        for arguments in ({"model": request.values.get("model", "")}, {}):  # The model may be the mistake.
            with suppress(SynsightError):
                return page.live(graph.view("terms", arguments), error=str(error)), 400  # for its menus
        return page.refusal(str(error)), 503

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> ResponseReturnValue:
        large = isinstance(error, RequestEntityTooLarge)
        message = f"An image may have up to {MOST_BYTES // 2**20} MB." if large else error.description
        return page.refusal(message or error.name), error.code or 500

    return app


def _file_name(sent: str) -> str:
    """The sender's name for a file, without folders or any sign that a file system might act on."""
    name = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", sent)[-1])[-60:].strip(". ")
    return name or "image"
