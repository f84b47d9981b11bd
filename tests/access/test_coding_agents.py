"""A well-known coding agent's bot has no role, but may claim through its own pull request."""


async def test_it_can_end_only_its_own_claims_by_comment_or_by_label(world):
    bot = world.person("claude[bot]")
    pull = await bot.open_pull()
    await world.writer.comment(pull, "/dibs claim --component db")
    await bot.label(pull, "claim:ui")

    await bot.comment(pull, "/dibs release --component db\n/dibs release --component db --force")
    for label in ("claim:db", "claim:ui"):
        await bot.unlabel(pull, label)

    assert [claim.name for claim in (await world.agent()("claims")).claims] == ["db"]
    assert await world.labels(pull) == {"claim:db"}
