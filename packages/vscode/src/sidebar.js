// The tree of sessions and workspaces, each with its conflicts and claims.

const path = require("node:path");
const vscode = require("vscode");
const { sidesOf } = require("./repositories");

const LOOKS = {
  working: ["circle-filled", "charts.green"],
  idle: ["circle-outline"],
  "needs you": ["bell-dot", "list.warningForeground"],
  parked: ["archive"],
  unknown: ["question"],
};

class Sidebar {
  #changed = new vscode.EventEmitter();
  #items = [];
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
    this.#items = groups.length === 1 ? groups[0].children : groups;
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
    tooltip: work.path,
    iconPath: icon(...(LOOKS[work.state] ?? ["error", "list.errorForeground"])),
    contextValue: "work",
    collapsibleState: vscode.TreeItemCollapsibleState[children.length ? "Collapsed" : "None"],
    command: isHere ? undefined : { command: "pcc.open", title: "Open", arguments: [{ work }] },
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
