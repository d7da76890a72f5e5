import smtplib
from email.message import EmailMessage

from flask import current_app


def send(to: str, subject: str, text: str) -> None:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "accounts@example.com", to, subject
    message.set_content(text)
    with smtplib.SMTP(current_app.config["SMTP_HOST"], current_app.config["SMTP_PORT"], "localhost") as smtp:
        smtp.send_message(message)
