async def test_a_draft_claims_the_issue_that_it_closes(world):
    issue = await world.admin.open_issue()
    pull = await world.writer.open_pull(body=f"Closes #{issue}\n\nAgent: scout", draft=True)

    assert await world.labels(issue) == await world.labels(pull) == {"dibs:claimed"}
    assert await world.status(issue) == (
        f"**Claimed** by `scout` (`writer`) in #{pull} since 2030-01-07 09:00 UTC. "
        "`/dibs release` frees it."
    )
    assert await world.news(issue) == await world.news(pull) == []
