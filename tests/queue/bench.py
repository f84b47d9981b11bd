"""What the queue's tests share: queueing, holding CI, and the rule that no test may break."""

from bot.queue.candidates import is_candidate
from tests.world import WORKFLOW_PATH, by_content


def workflow(on="pull_request", **jobs):
    lines = [f"name: CI\non: {on}\njobs:"]
    for name, more in (jobs or {"tests": ""}).items():
        lines.append(f"  {name}: {{runs-on: ubuntu-latest, steps: [{{run: 'true'}}], {more}}}")
    return {WORKFLOW_PATH: "\n".join(lines)}


class Bench:
    def __init__(self, world):
        self.world = world
        self.ci = world.github.ci
        self.ci.script = self._script
        self.judge = by_content
        self.holding = False
        self.jobs = []

    def _script(self, job):
        self.jobs.append(job)
        return None if self.holding and is_candidate(job.branch) else self.judge(job)

    @property
    def candidate_jobs(self):
        return [job for job in self.jobs if is_candidate(job.branch)]

    async def open(self, *contents, **fields):
        """Pull requests that each add one file, and that the base then moves past."""
        writer = self.world.writer
        numbers = []
        for content in contents or ["fine"]:
            name = next(self.world.names)
            files = content if isinstance(content, dict) else {f"{name}.txt": f"{content}\n"}
            numbers.append(await writer.open_pull(files=files, branch=name, **fields))
        await self.move_base()
        return numbers

    async def move_base(self, files=None):
        await self.world.admin.commit("main", files or {"NEWS": next(self.world.names)})

    async def queue(self, *numbers, options=""):
        for number in numbers:
            await self.world.writer.comment(number, f"/dibs queue {options}")

    async def queue_together(self, *numbers):
        desk = await self.world.admin.open_issue("Queue controls")
        await self.world.admin.comment(desk, "/dibs pause")
        await self.queue(*numbers)
        await self.world.admin.comment(desk, "/dibs resume")

    def job_with(self, *numbers):
        """The running build that holds all of these, going by its commits' messages."""
        git = self.world.repository.git

        def members(job):
            log = [git.commit(job.check.suite.head_sha)]
            while log[-1].message.startswith("Test pull request"):
                log.append(git.commit(log[-1].parents[0]))
            return {int(commit.message.split()[3]) for commit in log[:-1]}

        return next(job for job in self.ci.running if members(job) == set(numbers))

    async def finish(self, job, conclusion=None):
        await self.ci.finish(job, conclusion or self.judge(job))
        await self.world.settle()

    async def release(self):
        """Let the held builds end, oldest first, and hold no more."""
        self.holding = False
        while self.ci.running:
            await self.finish(self.ci.running[0])

    async def report(self, sha, context, state):
        await self.world.admin.do("POST", f"/statuses/{sha}", state=state, context=context)

    async def protect(self, *checks, strict=False, reviews=0):
        await self.world.admin.do(
            "PUT",
            "/branches/main/protection",
            required_status_checks={"strict": strict, "contexts": list(checks)} if checks else None,
            required_pull_request_reviews={"required_approving_review_count": reviews}
            if reviews
            else None,
            restrictions=None,
            enforce_admins=False,
        )

    async def add_rules(self, *rules):
        await self.world.admin.do(
            "POST",
            "/rulesets",
            name="main",
            enforcement="active",
            conditions={"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
            rules=list(rules),
        )

    async def base_is_tested(self):
        git = self.world.repository.git
        passed = [job.sha for job in self.jobs if job.check.conclusion == "success"]
        return git.commit(git.branch("main")).tree in {git.commit(sha).tree for sha in passed}

    async def history(self):
        return await self.world.admin.user.every("/commits?sha=main")

    async def candidate_branches(self):
        refs = await self.world.admin.get("/git/matching-refs/heads/dibs/")
        return [ref["ref"].removeprefix("refs/heads/") for ref in refs]

    async def candidate_pulls(self, state="open"):
        pulls = await self.world.admin.user.every(f"/pulls?state={state}")
        return [pull for pull in pulls if pull["user"]["login"] == "dibs[bot]"]
