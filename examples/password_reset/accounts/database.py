from flask import Flask, current_app, g
from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Session


class Base(DeclarativeBase):
    pass


def connect(app: Flask) -> None:
    app.extensions["engine"] = create_engine(app.config["DATABASE_URL"])

    @app.teardown_appcontext
    def close_session(_error):
        if "session" in g:
            g.pop("session").close()


def session() -> Session:
    """The current request's."""
    if "session" not in g:
        g.session = Session(current_app.extensions["engine"])
    return g.session
