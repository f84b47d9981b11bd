OUTLOOK = "\r\n\r\n-----Original Message-----\r\nFrom: Ada\r\n\r\n/dibs release"


async def test_mail_descriptions_and_files_as_they_arrive(world):
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, f"/Dibs Claim.\r\n\r\nSent from my phone{OUTLOOK}")
    assert await world.labels(issue) == {"dibs:claimed"}

    body = "AGENT:\u00a0\u201cscout\u201d.\r\nTask\uff1a BD\u20111\u200b."
    await world.writer.open_pull(body=body)
    claims = (await world.agent()("claims")).claims
    assert [claim.agent.name for claim in claims if claim.name == "bd-1"] == ["scout"]

    await world.configure("claims: false\r\n".encode("utf-16-le").decode())
    assert "it is not a UTF-8 text file" in (await world.agent()("status")).message
