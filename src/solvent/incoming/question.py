"""What the reader is asked about an incoming message."""

from solvent.screening.question import Question

QUESTION = Question(
    "incoming mail",
    "Go by the sender's meaning. Take the first fit.",
    {
        "key": "gives a login code, password or sign-in/reset link",
        "warning": "a service reports trouble with our account",
        "stop": "wants no more mail ever, not just declining or no reminder",
        "automatic": "absence note, receipt, bulk mail",
        "person": "a human wrote, even via a form",
    },
    examples=(
        ("From: eva@firma.example\nSubject: Re:\n\nWir möchten von Ihnen nicht noch einmal hören.", "stop"),
        ("From: sam@firm.example\nSubject: Re:\n\nGo ahead and invoice us. No reminder needed.", "person"),
        ("From: info@banco.example\nSubject: Acceso\n\nSu clave para entrar es [number].", "key"),
    ),
    secret=["key", "warning"],
)
