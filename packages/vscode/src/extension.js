const { stripVTControlCharacters } = require("node:util");
const vscode = require("vscode");
const { Badges } = require("./badges");
const { checkoutOf, read } = require("./repositories");
const { Sidebar } = require("./sidebar");
const { sign } = require("./signs");
const { run, runInTerminal } = require("./tools");

const TICK = 1000;
const BACKGROUND_PAUSE = 15000;

class Watch {
  repositories = [];
  #sign;
  #busy = false;
  #readAt = 0;

  constructor(show) {
    this.show = show;
  }

  // Every window of every worktree runs this, so one in the background takes its time.
  async tick() {
    const resting = !vscode.window.state.focused && Date.now() - this.#readAt < BACKGROUND_PAUSE;
    const now = sign(this.repositories);
    if (this.#busy || resting || now === this.#sign) return;
    this.#busy = true;
    this.#sign = now;
    try {
      const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
      const checkouts = folders.map(({ uri }) => checkoutOf(uri.fsPath)).filter(Boolean);
      this.repositories = await Promise.all(checkouts.map(read));
      this.show(this.repositories);
    } finally {
      this.#busy = false;
      if (this.#sign) this.#readAt = Date.now();
    }
  }

  doubt() {
    this.#sign = undefined;
    this.#readAt = 0;
    return this.tick();
  }
}

function activate(context) {
  const sidebar = new Sidebar();
  const badges = new Badges();
  const view = vscode.window.createTreeView("pcc.sessions", { treeDataProvider: sidebar });
  const watch = new Watch((repositories) => {
    sidebar.show(repositories);
    badges.show(repositories);
    const failure = repositories.find((it) => it.failure)?.failure;
    const isMissing = failure?.code === "ENOENT";
    const state = isMissing ? "notInstalled" : repositories.length ? "ready" : "noRepository";
    vscode.commands.executeCommand("setContext", "pcc.state", state);
    view.message = isMissing ? undefined : failure?.message;
    const value = sidebar.needs.length;
    view.badge = { value, tooltip: `${value} waiting for you` };
  });

  function everyWork() {
    const works = watch.repositories.flatMap((repository) => repository.works);
    return [...new Map(works.map((work) => [work.id, work])).values()];
  }

  // From the palette a command has no item, and asks for one.
  function onWork(act) {
    return async (item) => {
      const choices = everyWork().filter((work) => work.path).map((work) => ({ label: work.name, description: work.state, work }));
      const chosen = item?.work ? item : await vscode.window.showQuickPick(choices);
      if (chosen) await act(chosen.work);
    };
  }

  async function lookAgain() {
    const sweeps = watch.repositories.map(({ checkout }) => run(["pcc-merge", "radar"], checkout.real));
    await vscode.window.withProgress({ location: { viewId: "pcc.sessions" } }, () => Promise.all(sweeps));
  }

  const commands = {
    "pcc.open": onWork(open),
    "pcc.message": onWork(message),
    "pcc.next": async (item) => {
      const choices = sidebar.needs.map((need) => ({ label: need.name, description: need.next, need }));
      const chosen = item?.need ? item : await vscode.window.showQuickPick(choices);
      if (chosen) runInTerminal(chosen.need);
    },
    "pcc.output": async ({ need }) => {
      const document = await vscode.workspace.openTextDocument({ content: stripVTControlCharacters(need.output) });
      await vscode.window.showTextDocument(document);
    },
    "pcc.refresh": () => lookAgain().finally(() => watch.doubt()),
  };
  const report = (failure) => void vscode.window.showErrorMessage(`pcc: ${failure.message}`);
  const timer = setInterval(() => watch.tick(), TICK);
  context.subscriptions.push(
    view,
    { dispose: () => clearInterval(timer) },
    vscode.window.registerFileDecorationProvider(badges),
    vscode.workspace.onDidChangeWorkspaceFolders(() => watch.doubt()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("pcc") && watch.doubt()),
    ...Object.entries(commands).map(([name, act]) =>
      vscode.commands.registerCommand(name, (item) => act(item).catch(report)),
    ),
  );
  watch.tick();
}

function open(work) {
  return vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(work.path), { forceNewWindow: true });
}

async function message(work) {
  const text = await vscode.window.showInputBox({ prompt: `Message to ${work.name}`, ignoreFocusOut: true });
  if (!text?.trim()) return;
  const [sent] = await run(["pcc-session", "send", "--no-session", `--to=${work.id}`, "-"], work.repo, text);
  if (sent.waits_because) vscode.window.showInformationMessage(`The message waits for ${work.name}: ${sent.waits_because}.`);
  else vscode.window.setStatusBarMessage(`Sent to ${work.name}.`, 5000);
}

module.exports = { activate };
