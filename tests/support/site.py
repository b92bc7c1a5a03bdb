"""A Flask app whose test client reaches the producers' routes too."""

import asyncio
import threading
from functools import cache

from a2wsgi import ASGIMiddleware

from bridge.web.app import create_app
from bridge.web.ingest import route_at
from bridge.web.site import Site


@cache
def _event_loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="producers", daemon=True).start()
    return loop


def create_whole_app(settings, database):
    app = create_app(settings, database)
    flask_alone, site = app.wsgi_app, ASGIMiddleware(Site(app), loop=_event_loop())

    def whole(environ, start_response):
        if route_at(environ["PATH_INFO"]):
            return list(site({"REMOTE_PORT": "1", **environ}, start_response))
        return flask_alone(environ, start_response)

    app.wsgi_app = whole
    return app
