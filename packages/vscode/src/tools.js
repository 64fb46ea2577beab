// Running pcc's tools, and reading their records.

const { execFile } = require("node:child_process");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

// Resolves to the records. A failure has the tool's own `code` and `message`.
function run([tool, ...args], directory, input = "") {
  const folder = vscode.workspace.getConfiguration("pcc").get("commands").replace(/^~(?=\/|$)/, os.homedir());
  // An editor that was started from the desktop may lack the shell's PATH.
  const PATH = [process.env.PATH, path.join(os.homedir(), ".local/bin")].join(path.delimiter);
  const options = { env: { ...process.env, PATH }, cwd: os.homedir(), maxBuffer: 64 << 20 };
  return new Promise((resolve, reject) => {
    const argv = ["-C", directory, ...args, "--json"];
    const child = execFile(path.join(folder, tool), argv, options, (error, stdout, stderr) => {
      try {
        const said = stderr.split("\n").findLast((line) => line.startsWith('{"type":"error"'));
        if (said) return reject(JSON.parse(said));
        // Status 1 is an answer: the radar gives it when it has found something.
        if (error && (error.code !== 1 || !stdout)) return reject(error);
        resolve(stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line)));
      } catch (unreadable) {
        reject(unreadable);
      }
    });
    child.stdin.on("error", () => {}); // The callback has the cause.
    child.stdin.end(input);
  });
}

module.exports = { run };
