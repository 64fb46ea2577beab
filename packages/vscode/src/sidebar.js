// The tree: what needs the person, and then all work, each piece with its conflicts and claims.

const path = require("node:path");
const vscode = require("vscode");
const { sidesOf } = require("./repositories");

const BUSY = ["sync", "charts.blue"];
const BROKEN = ["error", "list.errorForeground"];
const LOOKS = {
  working: ["circle-filled", "charts.green"],
  idle: ["circle-outline"],
  "needs you": ["bell-dot", "list.warningForeground"],
  parked: ["archive"],
  succeeded: ["pass"],
  unknown: ["question"],
  held: ["lock", "list.warningForeground"],
  ...Object.fromEntries(["queued", "paused", "waiting to land"].map((state) => [state, ["clock"]])),
  ...Object.fromEntries(
    ["preparing", "uploading", "collecting", "closing", "landing", "being landed", "repairing"].map((state) => [state, BUSY]),
  ),
};

class Sidebar {
  #changed = new vscode.EventEmitter();
  #items = [];
  needs = [];
  onDidChangeTreeData = this.#changed.event;

  show(repositories) {
    // Two folders of one window may be checkouts of one repository.
    const byRoot = new Map(repositories.filter(({ works }) => works.length).map((it) => [it.works[0].repo, it]));
    const here = new Set(repositories.map(({ checkout }) => checkout.real));
    const groups = [...byRoot].map(([root, repository]) => {
      const children = repository.works.map((work) => workItem(work, repository, here.has(work.path)));
      const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
      return { id: root, label: path.basename(root), collapsibleState, children };
    });
    const needs = repositories.flatMap((repository) => repository.needs);
    const byId = new Map(needs.map((need) => [[need.repo, need.kind, need.subject ?? need.file ?? need.name].join(), need]));
    this.needs = [...byId.values()];
    const waiting = {
      id: "needs",
      label: "Needs you",
      description: `${byId.size}`,
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      children: [...byId].map(needItem),
    };
    this.#items = [...(byId.size ? [waiting] : []), ...(groups.length === 1 ? groups[0].children : groups)];
    this.#changed.fire();
  }

  getChildren(item) {
    return item ? item.children : this.#items;
  }

  getTreeItem(item) {
    return Object.assign(new vscode.TreeItem(item.label), item);
  }
}

function icon(name, colour) {
  return new vscode.ThemeIcon(name, colour && new vscode.ThemeColor(colour));
}

function needItem([id, need]) {
  const detail = (label, name, command, ...values) => ({
    label,
    iconPath: icon(name),
    command: { command, title: label, arguments: values },
  });
  const children = [
    detail(need.next, "terminal", "pcc.next", { need }),
    need.output && detail("Output", "output", "pcc.output", { need }),
    need.path && detail(need.path, "folder", "pcc.open", { work: need }),
  ];
  return {
    id,
    label: need.file ?? need.name,
    description: need.reason,
    tooltip: `${need.reason}\n\n$ ${need.next}`,
    iconPath: icon(...LOOKS["needs you"]),
    contextValue: "need",
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
    children: children.filter(Boolean),
    need,
  };
}

function workItem(work, repository, isHere) {
  const conflicts = repository.conflicts.filter((conflict) => sidesOf(conflict).includes(work.name));
  const claims = repository.claims.filter((claim) => claim.holder === work.name);
  const children = [
    ...conflicts.map((conflict) => conflictItem(conflict, work)),
    ...claims.map((claim) => claimItem(claim, work)),
  ];
  const count = conflicts.length && `${conflicts.length} conflict${conflicts.length > 1 ? "s" : ""}`;
  const branch = work.branch !== work.name && work.branch;
  return {
    id: work.id,
    label: work.name,
    description: [work.state, count, branch, isHere && "this window"].filter(Boolean).join(" · "),
    tooltip: work.path ?? undefined,
    iconPath: icon(...(LOOKS[work.state] ?? BROKEN)),
    contextValue: work.path ? "work" : "task",
    collapsibleState: vscode.TreeItemCollapsibleState[children.length ? "Collapsed" : "None"],
    command: isHere || !work.path ? undefined : { command: "pcc.open", title: "Open", arguments: [{ work }] },
    children,
    work,
  };
}

function opening(work, file) {
  return { command: "vscode.open", title: "Open", arguments: [vscode.Uri.file(path.join(work.path, file))] };
}

function conflictItem(conflict, work) {
  const other = conflict.between[conflict.between[0] === work.name ? 1 : 0];
  return {
    label: conflict.path,
    description: `conflicts with ${other}`,
    iconPath: icon("warning", conflict.resolvable ? "list.warningForeground" : "list.errorForeground"),
    command: opening(work, conflict.path),
  };
}

function claimItem(claim, work) {
  const isFile = !/[*?]|\/$/.test(claim.path);
  return {
    label: claim.path,
    description: claim.reason ?? `${claim.mode} claim`,
    iconPath: icon(claim.mode === "exclusive" ? "lock" : "edit"),
    command: isFile ? opening(work, claim.path) : undefined,
  };
}

module.exports = { Sidebar };
