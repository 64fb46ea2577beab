// Running pcc's tools, and reading their records.

const { execFile } = require("node:child_process");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

function folder() {
  return vscode.workspace.getConfiguration("pcc").get("commands").replace(/^~(?=\/|$)/, os.homedir());
}

// An editor that was started from the desktop may lack the shell's PATH.
function searchPath() {
  return [folder(), process.env.PATH, path.join(os.homedir(), ".local/bin")].filter(Boolean).join(path.delimiter);
}

// Runs an `attention` record's command in a terminal, which stays for the person to read.
function runInTerminal({ name, next, repo }) {
  const terminal = vscode.window.createTerminal({ name: `pcc: ${name}`, cwd: repo, env: { PATH: searchPath() } });
  terminal.show();
  terminal.sendText(next);
}

// Resolves to the records. A failure has the tool's own `code` and `message`, and its `records`.
function run([tool, ...args], directory, input = "") {
  const options = { env: { ...process.env, PATH: searchPath() }, cwd: os.homedir(), maxBuffer: 64 << 20 };
  return new Promise((resolve, reject) => {
    const argv = ["-C", directory, ...args, "--json"];
    const child = execFile(path.join(folder(), tool), argv, options, (error, stdout, stderr) => {
      try {
        const said = stderr.split("\n").findLast((line) => line.startsWith('{"type":"error"'));
        const records = stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line));
        if (said) return reject({ ...JSON.parse(said), records });
        // Status 1 is an answer: the radar gives it when it has found something.
        if (error && (error.code !== 1 || !stdout)) return reject(error);
        resolve(records);
      } catch (unreadable) {
        reject(unreadable);
      }
    });
    child.stdin.on("error", () => {}); // The callback has the cause.
    child.stdin.end(input);
  });
}

module.exports = { run, runInTerminal };
