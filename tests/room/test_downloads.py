import pytest

from solvent.owner.room_parts import File
from solvent.room import downloads


@pytest.mark.parametrize(
    ("name", "kind", "disposition"),
    [
        ("out/Chart.PNG", "image/png", "inline; filename*=utf-8''Chart.PNG"),
        ("prices.csv", "text/plain; charset=utf-8", "inline; filename*=utf-8''prices.csv"),
        ("page.html", "application/octet-stream", "attachment; filename*=utf-8''page.html"),
        ("logo.svg", "application/octet-stream", "attachment; filename*=utf-8''logo.svg"),
        ("report.pdf", "application/pdf", "attachment; filename*=utf-8''report.pdf"),
        ('..\\é"\r\n\u202etxt.exe', "application/octet-stream", "attachment; filename*=utf-8''%C3%A9%22txt.exe"),
    ],
)
def test_only_what_cannot_run_opens_in_the_browser(name, kind, disposition):
    headers = downloads.response(File(name, b"<script>")).headers
    assert (headers["content-type"], headers["content-disposition"]) == (kind, disposition)
    assert headers["content-security-policy"].startswith("sandbox;")
    assert downloads.response(File(name, b""), save=True).headers["content-disposition"].startswith("attachment")
