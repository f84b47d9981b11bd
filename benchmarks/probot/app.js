// Probot verifies and parses each delivery, and then this does nothing with it.
export default (app) => app.on("pull_request", () => {});
