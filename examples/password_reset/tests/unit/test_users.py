def test_only_the_right_password_logs_in(client):
    def log_in(password):
        return client.post("/login", data={"email": "Ada@example.com", "password": password}).status_code

    assert (log_in("first choice"), log_in("a wrong guess")) == (200, 401)


def test_a_short_password_is_refused(client):
    assert client.post("/signup", data={"email": "bob@example.com", "password": "short"}).status_code == 400
