from flask import Blueprint, render_template, request
from sqlalchemy import String, select
from sqlalchemy.orm import Mapped, mapped_column
from werkzeug.security import check_password_hash, generate_password_hash

from accounts.database import Base, session

pages = Blueprint("users", __name__)

SHORTEST_PASSWORD = 8


class User(Base):
    __tablename__ = "users"

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(String(254), unique=True)
    password_hash: Mapped[str] = mapped_column(String(255))

    def set_password(self, password: str) -> bool:
        """Refuses one that is too short."""
        if len(password) < SHORTEST_PASSWORD:
            return False
        self.password_hash = generate_password_hash(password)
        return True


def find_user(email: str) -> User | None:
    return session().scalar(select(User).where(User.email == email.strip().lower()))


def page(title: str, *fields: str, status: int = 200):
    return render_template("page.html", title=title, fields=fields), status


@pages.route("/signup", methods=["GET", "POST"])
def sign_up():
    if request.method == "GET":
        return page("Sign up", "email", "password")
    user = User(email=request.form["email"].strip().lower())
    if find_user(user.email) or not user.set_password(request.form["password"]):
        return page("That address is taken, or the password is too short", "email", "password", status=400)
    session().add(user)
    session().commit()
    return page("Your account is ready")


@pages.route("/login", methods=["GET", "POST"])
def log_in():
    if request.method == "GET":
        return page("Log in", "email", "password")
    user = find_user(request.form["email"])
    if not user or not check_password_hash(user.password_hash, request.form["password"]):
        return page("Wrong address or password", "email", "password", status=401)
    return page(f"Welcome, {user.email}")
