import pytest

from accounts.app import create_app
from accounts.database import Base


@pytest.fixture
def client():
    """As in most projects: tables straight from the models, in memory. No migration runs."""
    app = create_app(DATABASE_URL="sqlite://", APP_URL="", TESTING=True)
    Base.metadata.create_all(app.extensions["engine"])
    client = app.test_client()
    client.post("/signup", data={"email": "ada@example.com", "password": "first choice"})
    return client
