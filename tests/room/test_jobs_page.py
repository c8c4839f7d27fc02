def test_the_owner_sees_and_cancels_jobs_and_reminders(lab, room):
    lab.act("job.start", command="echo '<b>prices</b>'", every="2h")
    lab.act("remind", at="Friday", text="Chase Ann")
    assert "1 job, 1 reminder" in room.page("/")
    page = room.page("/jobs")
    assert "Chase Ann" in page
    assert "&lt;b&gt;prices" in page
    room.post("/jobs/1/cancel")
    room.post("/reminders/1/cancel")
    assert "Was cancelled by the owner" in room.page("/jobs")
    assert "Jobs and reminders" not in room.page("/")
