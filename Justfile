set positional-arguments

# List the recipes.
default:
    @just --list

# Build .venv; with --user, also put the commands on PATH.
setup *flags:
    bin/setup "$@"

# Run the tests; the arguments go to pytest.
test *arguments:
    bin/test "$@"

# Run ruff, mypy, import-linter and shellcheck.
lint:
    bin/lint

# Print each benchmark's ratio beside its target.
bench *topics:
    @bin/setup --dev
    @PYTHONPATH=tests .venv/bin/python -m bench "$@"

# Run the model test at length: random work and kills from several processes.
soak *arguments:
    @bin/setup --dev
    @PYTHONPATH=tests .venv/bin/python -m soak "$@"

# Write the command reference, the man pages, the table of settings and the list of public names.
docs:
    @bin/setup --dev
    @PYTHONPATH=tests .venv/bin/python -m manual.generated
    @PYTHONPATH=tests .venv/bin/python -m promises.surface

# Watch scripted agents work on a scratch clone.
demo *repo:
    bin/demo "$@"

# Build the editor extension, as dist/parallel-cc.vsix.
vscode:
    mkdir -p dist
    cd packages/vscode && npx --yes --ignore-scripts @vscode/vsce@3.9.2 package \
        --no-dependencies --allow-missing-repository --skip-license --out ../../dist/parallel-cc.vsix

# Run a Nomad cluster on this machine, for `--provider nomad`.
cluster:
    @bin/setup
    @bin/cluster
