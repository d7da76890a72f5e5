import hashlib
import secrets
import time

from flask import Blueprint, current_app, request, url_for
from sqlalchemy import BigInteger, ForeignKey, String, delete
from sqlalchemy.orm import Mapped, mapped_column, relationship

from accounts import mailer
from accounts.database import Base, session
from accounts.users import User, find_user, page

pages = Blueprint("reset", __name__)

LIFETIME_SECONDS = 60 * 60


class ResetToken(Base):
    """Only its digest is stored, so a leaked table opens no account."""

    __tablename__ = "reset_tokens"

    digest: Mapped[str] = mapped_column(String(64), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    expires_at: Mapped[int] = mapped_column(BigInteger)
    user: Mapped[User] = relationship()


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@pages.route("/forgot", methods=["GET", "POST"])
def ask_for_reset():
    if request.method == "GET":
        return page("Forgot your password?", "email")
    if user := find_user(request.form["email"]):
        token = secrets.token_urlsafe()
        expires_at = int(time.time()) + LIFETIME_SECONDS
        session().add(ResetToken(digest=digest_of(token), user=user, expires_at=expires_at))
        session().commit()
        # From our own settings: the request's Host header is the sender's to choose.
        link = current_app.config["APP_URL"] + url_for(".choose_password", token=token)
        mailer.send(user.email, "Reset your password", f"Choose a new password within an hour:\n\n{link}\n")
    return page("If that address has an account, a link is on its way")


@pages.route("/reset/<token>", methods=["GET", "POST"])
def choose_password(token: str):
    found = session().get(ResetToken, digest_of(token))
    if not found or found.expires_at < time.time():
        return page("This link is no longer valid", status=404)
    if request.method == "GET":
        return page("Choose a new password", "password")
    if not found.user.set_password(request.form["password"]):
        return page("That password is too short", "password", status=400)
    session().execute(delete(ResetToken).where(ResetToken.user_id == found.user_id))
    session().commit()
    return page("Your password has been changed")
