// Badges on files that are in conflict, or claimed.

const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { sidesOf } = require("./repositories");
const { run } = require("./tools");

class Badges {
  #changed = new vscode.EventEmitter();
  #repositories = [];
  #batches = new Map();
  onDidChangeFileDecorations = this.#changed.event;

  show(repositories) {
    this.#repositories = repositories;
    this.#changed.fire(undefined);
    // The editor passes a badge up to closed folders only from a file that it is told of.
    const known = repositories.flatMap(({ checkout, conflicts }) =>
      conflicts.map((conflict) => path.join(checkout.shown, path.relative(checkout.prefix, conflict.path))),
    );
    this.#changed.fire(known.map((file) => vscode.Uri.file(file)));
  }

  async provideFileDecoration(uri) {
    const [repository, file] = (uri.scheme === "file" && this.#locate(uri.fsPath)) || [];
    if (!repository) return undefined;
    const here = repository.works.filter((work) => work.path === repository.checkout.real).map(({ name }) => name);

    // A checkout with no agent, such as the one that work lands in, shows everyone's conflicts.
    const isOurs = (conflict) => !here.length || sidesOf(conflict).some((name) => here.includes(name));
    const conflicts = repository.conflicts.filter((conflict) => conflict.path === file && isOurs(conflict));
    if (conflicts.length) {
      const colour = conflicts.every((it) => it.resolvable) ? "list.warningForeground" : "list.errorForeground";
      const tooltip = conflicts.map((it) => `Conflict between ${it.between.join(" and ")}`).join(", ");
      return { badge: "⚠", tooltip, color: new vscode.ThemeColor(colour), propagate: true };
    }

    if (!repository.claims.length) return undefined;
    const others = await this.#othersClaims(repository, file);
    const claims = others.length ? others : repository.claims.filter((claim) => claim.path === file);
    if (!claims.length) return undefined;
    return {
      badge: claims.some((claim) => claim.mode === "exclusive") ? "⊘" : "✎",
      tooltip: [...new Set(claims.map(describe))].join(", "),
      color: others.length ? new vscode.ThemeColor("charts.purple") : undefined,
    };
  }

  // The innermost checkout that holds a file, and the file's path from its top.
  #locate(shown) {
    const found = this.#repositories
      .map((repository) => [repository, path.relative(repository.checkout.shown, shown)])
      .filter(([, inner]) => inner && !inner.split("/").some((part) => part === ".." || part === ".git"))
      .sort((a, b) => a[1].length - b[1].length)[0];
    return found && [found[0], path.join(found[0].checkout.prefix, found[1])];
  }

  // What a glob or a folder covers is for pcc-claim to say. It is asked once for a screenful.
  async #othersClaims(repository, file) {
    const top = repository.checkout.real;
    if (!isPlainFile(path.join(top, file))) return [];
    if (!this.#batches.has(repository)) {
      const files = new Set();
      const answer = new Promise((gathered) => setTimeout(gathered, 50)).then(() => {
        this.#batches.delete(repository);
        return run(["pcc-claim", "check", "-z", "-"], top, [...files].join("\0"));
      });
      this.#batches.set(repository, { files, answer });
    }
    const { files, answer } = this.#batches.get(repository);
    files.add(path.join(top, file));
    return (await answer).filter((claim) => claim.path.normalize() === file.normalize());
  }
}

// One link that leads out of the repository would have the whole batch refused.
function isPlainFile(file) {
  return fs.existsSync(file) && fs.realpathSync(file) === file && fs.statSync(file).isFile();
}

function describe({ mode, holder, reason }) {
  return `Claimed ${mode === "exclusive" ? "exclusively " : ""}by ${holder}${reason ? `: ${reason}` : ""}`;
}

module.exports = { Badges };
