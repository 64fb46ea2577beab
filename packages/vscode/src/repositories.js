// What the tools know of the repositories that are open in this window.

const fs = require("node:fs");
const path = require("node:path");
const { run } = require("./tools");

const QUESTIONS = [
  ["pcc", "status", "--rows"],
  ["pcc-claim", "list"],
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
  const records = answers.flatMap((answer) => answer.value ?? answer.reason.records ?? []);
  const of = (...types) => records.filter((record) => types.includes(record.type));
  return {
    checkout,
    needs: of("attention"),
    works: of("work_row"),
    claims: of("claim"),
    conflicts: of("merge_conflict"),
    processes: of("session", "landing_progress", "supervisor").filter((it) => it.pid && it.alive !== false),
    failure: answers.find((answer) => answer.reason)?.reason,
  };
}

function sidesOf(conflict) {
  return conflict.between.slice(0, conflict.with_target ? 1 : 2);
}

module.exports = { checkoutOf, read, sidesOf };
