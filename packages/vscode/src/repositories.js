// What the tools know of the repositories that are open in this window.

const fs = require("node:fs");
const path = require("node:path");
const { run } = require("./tools");

const QUESTIONS = [
  ["pcc-session", "list"],
  ["pcc-session", "workspaces", "--quick"],
  ["pcc-claim", "list"],
  ["pcc-merge", "radar", "--cached"],
];

// The top of the checkout that holds FOLDER: `real` as records have it, `shown` as the editor does.
function checkoutOf(folder) {
  if (!fs.existsSync(folder)) return undefined;
  const start = fs.realpathSync(folder);
  for (let real = start; ; real = path.dirname(real)) {
    if (fs.existsSync(path.join(real, ".git"))) {
      return { real, shown: folder, prefix: path.relative(real, start) };
    }
    if (real === path.dirname(real)) return undefined;
  }
}

// One failing tool does not hide what the others know.
async function read(checkout) {
  const answers = await Promise.allSettled(QUESTIONS.map((question) => run(question, checkout.real)));
  const [sessions, workspaces, claims, conflicts] = answers.map((answer) => answer.value ?? []);
  const occupied = new Set(sessions.map((session) => session.workspace_id));
  const works = [
    ...sessions.map((session) => ({ ...session, state: session.shown_status ?? session.status })),
    ...workspaces.filter(({ id }) => !occupied.has(id)).map((it) => ({ ...it, state: it.reason ?? "parked" })),
  ];
  const failure = answers.find((answer) => answer.reason)?.reason;
  return { checkout, works, claims, conflicts, failure };
}

function sidesOf(conflict) {
  return conflict.between.slice(0, conflict.with_target ? 1 : 2);
}

module.exports = { checkoutOf, read, sidesOf };
