// A cheap sign that the tools may have news. It is only compared with the one before it.

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

// The same rule as pcc_common/places.py.
function storePath() {
  const { PCC_HOME, XDG_STATE_HOME = "" } = process.env;
  const state = path.isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : path.join(os.homedir(), ".local/state");
  return path.join(PCC_HOME || path.join(state, "pcc"), "state.db");
}

// A mere reader makes an empty log and removes it again, which must not count.
function written(file) {
  const found = fs.statSync(file, { throwIfNoEntry: false });
  return found?.size ? found.mtimeMs : 0;
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === "EPERM";
  }
}

// A process's death and a claim's lapse write nothing to the store.
function sign(repositories) {
  const dead = repositories.flatMap(({ processes }) => processes.filter(({ pid }) => !isRunning(pid)));
  const lapsed = repositories.flatMap(({ claims }) => claims.filter((it) => Date.parse(it.expires_at) < Date.now()));
  // Nor does the commit that mends a failed landing, so what needs the person is doubted twice a minute.
  const turn = repositories.some(({ needs }) => needs.length) && Math.floor(Date.now() / 30000);
  return [written(storePath()), written(`${storePath()}-wal`), dead.length, lapsed.length, turn].join();
}

module.exports = { sign };
