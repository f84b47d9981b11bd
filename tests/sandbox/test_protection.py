import pytest

PULL_REQUEST_RULE = {
    "required_approving_review_count": 0,
    "dismiss_stale_reviews_on_push": False,
    "require_code_owner_review": False,
    "require_last_push_approval": False,
    "required_review_thread_resolution": False,
}


async def state(client):
    return (await client.get("pulls/1"))["mergeable_state"]


async def test_required_checks_hold_a_merge(admin, writer, app):
    head = (await writer.open_pull())["head"]["sha"]
    await admin.protect(required_status_checks={"strict": False, "contexts": ["test"]})
    summary = (await app.get("branches/main"))["protection"]["required_status_checks"]
    assert summary["contexts"] == ["test"]
    assert (await app.refused("PUT", "pulls/1/merge"))[1].endswith('"test" is expected.')

    check = await app.ok("POST", "check-runs", name="test", head_sha=head, status="in_progress")
    assert await state(app) == "blocked"
    await app.ok("PATCH", f"check-runs/{check['id']}", conclusion="neutral")
    assert await state(app) == "clean"
    await writer.ok("POST", f"statuses/{head}", context="TEST", state="failure")
    assert (await app.refused("PUT", "pulls/1/merge"))[1].endswith('"test" is failing.')
    await writer.ok("POST", f"statuses/{head}", context="test", state="success")
    await writer.ok("POST", f"statuses/{head}", context="optional", state="error")

    assert await state(app) == "unstable"
    assert (await app.ok("PUT", "pulls/1/merge"))["merged"]


async def test_a_strict_rule_needs_an_up_to_date_branch_and_the_named_app(
    github, admin, writer, app
):
    head = (await writer.open_pull())["head"]["sha"]
    await writer.commit("main", {"base.txt": "x\n"})
    parameters = {
        "strict_required_status_checks_policy": True,
        "required_status_checks": [{"context": "test", "integration_id": github.app.id}],
    }
    await admin.add_ruleset({"type": "required_status_checks", "parameters": parameters})
    await app.ok("POST", "check-runs", name="test", head_sha=head, conclusion="success")
    assert await state(app) == "behind"
    assert "not up to date" in (await admin.refused("PUT", "pulls/1/merge"))[1]

    await app.ok("PUT", "pulls/1/update-branch", expected_head_sha=head)
    head = await app.tip("topic")
    await writer.ok("POST", f"statuses/{head}", context="test", state="success")
    assert await state(app) == "blocked"
    await app.ok("POST", "check-runs", name="test", head_sha=head, conclusion="success")
    assert await state(app) == "clean"


async def test_required_reviews(admin, writer, reader):
    await writer.open_pull()
    reviews = {"required_approving_review_count": 1, "dismiss_stale_reviews": True}
    await admin.protect(required_pull_request_reviews=reviews)

    await reader.ok("POST", "pulls/1/reviews", event="APPROVE")
    assert "approving review" in (await writer.refused("PUT", "pulls/1/merge"))[1]
    review = await admin.ok("POST", "pulls/1/reviews", event="REQUEST_CHANGES", body="No")
    assert "requesting changes" in (await writer.refused("PUT", "pulls/1/merge"))[1]
    await admin.ok("PUT", f"pulls/1/reviews/{review['id']}/dismissals", message="Settled")
    await admin.ok("POST", "pulls/1/reviews", event="APPROVE")
    assert await state(writer) == "clean"

    await writer.commit("topic", {"later.txt": "x\n"})
    assert await writer.pluck("pulls/1/reviews", "state") == ["DISMISSED"] * 3
    assert await state(writer) == "blocked"


async def test_admins_pass_classic_protection_unless_it_is_enforced(admin, writer):
    await writer.open_pull()
    await admin.protect(required_pull_request_reviews={}, enforce_admins=True)
    assert (await admin.get("branches/main/protection"))["enforce_admins"]["enabled"]
    assert (await admin.refused("PUT", "pulls/1/merge"))[0] == 405
    await admin.protect(required_pull_request_reviews={})
    await admin.ok("PUT", "pulls/1/merge")
    await admin.ok("DELETE", "branches/main/protection")
    assert await admin.refused("GET", "branches/main/protection") == (404, "Branch not protected")


async def test_rulesets_narrow_the_merge_methods(admin, writer):
    await writer.open_pull()
    parameters = {**PULL_REQUEST_RULE, "allowed_merge_methods": ["merge", "squash"]}
    await admin.add_ruleset({"type": "pull_request", "parameters": parameters})
    await admin.add_ruleset({"type": "required_linear_history"})
    for method in ("merge", "rebase"):
        assert (await writer.refused("PUT", "pulls/1/merge", merge_method=method))[0] == 405
    await writer.ok("PUT", "pulls/1/merge", merge_method="squash")


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"type": "pull_request", "parameters": PULL_REQUEST_RULE}, "through a pull request"),
        ({"type": "merge_queue"}, "through the merge queue"),
        ({"type": "required_linear_history"}, "merge commits"),
        ({"type": "non_fast_forward"}, "force-push"),
    ],
)
async def test_a_rule_stops_a_push_by_all_but_its_bypassers(github, admin, app, rule, reason):
    await admin.commit("one", {"one.txt": "x\n"})
    await admin.commit("two", {"two.txt": "x\n"})
    sha = (await admin.ok("POST", "merges", base="one", head="two"))["sha"]
    await admin.commit("main", {"lost.txt": "x\n"})
    bypass = {"actor_type": "Integration", "actor_id": github.app.id, "bypass_mode": "always"}
    ruleset = await admin.add_ruleset(rule, bypass_actors=[bypass])

    assert reason in (await admin.refused("PATCH", "git/refs/heads/main", sha=sha, force=True))[1]
    seen = await app.get(f"rulesets/{ruleset['id']}")
    assert (seen["current_user_can_bypass"], "bypass_actors" in seen) == ("always", False)
    await app.ok("PATCH", "git/refs/heads/main", sha=sha, force=True)


async def test_only_active_rulesets_apply_and_only_to_their_branches(admin, app):
    path = f"rulesets/{(await admin.add_ruleset({'type': 'deletion'}))['id']}"
    assert await app.pluck("rules/branches/main", "type") == ["deletion"]

    releases = {"include": ["refs/heads/release/*"], "exclude": ["refs/heads/release/old"]}
    await admin.ok("PUT", path, conditions={"ref_name": releases})
    for branch, rules in {"main": 0, "release/1": 1, "release/1/fix": 0, "release/old": 0}.items():
        assert len(await app.get(f"rules/branches/{branch}")) == rules

    await admin.ok("PUT", path, enforcement="disabled")
    assert await app.get("rules/branches/release/1") == []
    assert await app.pluck("rulesets", "enforcement") == ["disabled"]
    await admin.ok("DELETE", path)
    assert await app.get("rulesets") == []
