import os

from flask import Flask

from accounts import database, reset, users


def create_app(**settings) -> Flask:
    app = Flask(__name__)
    app.config.update(
        DATABASE_URL=os.environ.get("DATABASE_URL"),
        SMTP_HOST=os.environ.get("SMTP_HOST", "127.0.0.1"),
        SMTP_PORT=int(os.environ.get("SMTP_PORT", "1025")),
        APP_URL=os.environ.get("APP_URL", "http://127.0.0.1:5000"),
    )
    app.config.update(settings)
    database.connect(app)
    app.register_blueprint(users.pages)
    app.register_blueprint(reset.pages)
    return app
