def test_news_of_a_mail_gives_its_attachments_paths(office):
    letter = office.post.compose("ann@acme.test", "My list", "Here it is.")
    letter.add_attachment(b"a,b\n", maintype="text", subtype="csv", filename="list.csv")
    office.receive(letter)
    office.lab.wake()
    assert "Attached: mail/1/1-list.csv" in "".join(seen.brief for seen in office.lab.model.seen)
